package sexp

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is the [Sink] that writes JSON.
type JSON struct {
	Text []byte
	// Indent, if not empty, puts each member on a line, except those of flat arrays.
	Indent string
	// AppendNumber, if set, replaces the shortest form that round-trips.
	AppendNumber func([]byte, float64) []byte

	open     []container
	afterKey bool
}

type container struct {
	closer           byte
	flat, hasMembers bool
}

// separate writes what goes before a key or a value.
func (j *JSON) separate() {
	if j.afterKey || len(j.open) == 0 {
		j.afterKey = false
		return
	}
	inner := &j.open[len(j.open)-1]
	if inner.hasMembers {
		j.Text = append(j.Text, ',')
	}
	switch {
	case j.Indent == "":
	case !inner.flat:
		j.newLine()
	case inner.hasMembers:
		j.Text = append(j.Text, ' ')
	}
	inner.hasMembers = true
}

func (j *JSON) newLine() {
	j.Text = append(j.Text, '\n')
	for range j.open {
		j.Text = append(j.Text, j.Indent...)
	}
}

// Null implements [Sink].
func (j *JSON) Null() { j.Digits([]byte("null")) }

// Bool implements [Sink].
func (j *JSON) Bool(b bool) {
	j.separate()
	j.Text = strconv.AppendBool(j.Text, b)
}

// Integer implements [Sink].
func (j *JSON) Integer(i int32) {
	j.separate()
	j.Text = strconv.AppendInt(j.Text, int64(i), 10)
}

// Number implements [Sink].
func (j *JSON) Number(f float64) {
	switch j.separate(); {
	case j.AppendNumber != nil:
		j.Text = j.AppendNumber(j.Text, f)
	case f == math.Trunc(f) && f != 0 && math.Abs(f) < 1<<53:
		j.Text = strconv.AppendInt(j.Text, int64(f), 10)
	default:
		j.Text = jsontext.AppendFloat(j.Text, f, 64)
	}
}

// Digits implements [Sink].
func (j *JSON) Digits(digits []byte) {
	j.separate()
	j.Text = append(j.Text, digits...)
}

// String implements [Sink].
func (j *JSON) String(text []byte) {
	j.separate()
	j.Text, _ = jsontext.AppendQuote(j.Text, text) // it has put U+FFFD for what is not UTF-8
}

// Key implements [Sink].
func (j *JSON) Key(key []byte) {
	j.String(key)
	if j.Text, j.afterKey = append(j.Text, ':'), true; j.Indent != "" {
		j.Text = append(j.Text, ' ')
	}
}

// OpenArray implements [Sink].
func (j *JSON) OpenArray(flat bool) {
	j.separate()
	j.Text, j.open = append(j.Text, '['), append(j.open, container{closer: ']', flat: flat})
}

// OpenObject implements [Sink].
func (j *JSON) OpenObject() {
	j.separate()
	j.Text, j.open = append(j.Text, '{'), append(j.open, container{closer: '}'})
}

// Close implements [Sink].
func (j *JSON) Close() {
	inner := j.open[len(j.open)-1]
	if j.open = j.open[:len(j.open)-1]; j.Indent != "" && inner.hasMembers && !inner.flat {
		j.newLine()
	}
	j.Text = append(j.Text, inner.closer)
}

// Size implements [Sink].
func (j *JSON) Size() int { return len(j.Text) }
