package sexp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/petri-run/petri/api"
)

// Errors of a walk.
var (
	ErrTooLarge = errors.New("the value is too large")
	// ErrNotPlain asks the guest to turn environments, pairlists and broken-down
	// times into plain values, which only R can do, and to try again.
	ErrNotPlain = errors.New("the value holds an object that R must convert first")
)

// Sink takes the parts of a value in order.
type Sink interface {
	Null()
	Bool(bool)
	Integer(int32)
	Number(float64)
	// Digits is an integer that no double holds.
	Digits([]byte)
	String([]byte)
	// OpenArray's flat says that no element is an array or object.
	OpenArray(flat bool)
	OpenObject()
	Key([]byte)
	Close()
	// Size is the number of bytes written so far.
	Size() int
}

// Gaps says what becomes of NA, NaN and the infinities.
type Gaps int

const (
	// GapsAreNull makes them null, and reports each to Walker.Warn.
	GapsAreNull Gaps = iota
	// GapsAreKept makes NA null, and passes the rest on as numbers.
	GapsAreKept
	// GapsAreText spells them as R does.
	GapsAreText
	// GapsAsJSONLite spells those among numbers, and leaves all out of a data frame's rows.
	GapsAsJSONLite
)

// Walker gives R values the shapes of JSON. Its time is paid for, and its memory
// stays within a small multiple of MaxBytes.
type Walker struct {
	*Heap
	Sink Sink
	// Root is the name of the whole value in messages.
	Root     string
	MaxBytes int
	Gaps     Gaps
	// BoxScalars makes a vector of length one an array, unless it was unboxed.
	BoxScalars bool
	// NullIsObject writes NULL as an empty object.
	NullIsObject bool
	// Warn, if set, hears of the first gaps that became null.
	Warn func(text []byte)
	// Foreign, if set, stands in for a value that has no JSON form, or else that is an error.
	Foreign func()

	// path has a step for each open array and object.
	path     []step
	warnings int
	// held is the bytes that the open data frames take.
	held int
}

// step is the current position in an array, counted from 1, or key in an object.
type step struct {
	position int
	key      []byte
}

// Walk writes v to the sink. asArray makes it an array even at length one.
func (w *Walker) Walk(v Value, asArray bool) {
	w.value(v, asArray)
	w.need(0)
}

func (w *Walker) need(bytes int) {
	if w.Sink.Size()+bytes > w.MaxBytes {
		stop(ErrTooLarge)
	}
}

func (w *Walker) value(v Value, asArray bool) {
	w.Charge(valueFuel)
	switch t := w.TypeOf(v); t {
	case Nil:
		if w.NullIsObject {
			w.Sink.OpenObject()
			w.Sink.Close()
		} else {
			w.Sink.Null()
		}
	case Logical, Integer, Double, Character, List:
		o := w.object(v)
		w.shape(&o, asArray)
	case Environment, Pairlist:
		w.foreign(ErrNotPlain)
	default:
		w.foreign(w.blame("is %s, which has no JSON form", describe(t)))
	}
}

func (w *Walker) foreign(err error) {
	if w.Foreign == nil {
		stop(err)
	}
	w.Foreign()
}

func (w *Walker) object(v Value) (o object) {
	t := w.TypeOf(v)
	if elementBytes[t] < 4 {
		stop(w.blame("holds %s, which has no JSON form", describe(t)))
	}
	length := w.length(v)
	w.need(length) // before R is asked to expand 1:1e9
	o.Vector = w.view(v, t, length)
	w.readAttributes(v, &o)
	return o
}

func (w *Walker) shape(o *object, asArray bool) {
	if o.is(classTable) && o.dim.Len == 1 && o.dimnames != 0 {
		o.names, o.dim = w.Vector(o.dimnames, List).At(0), Vector{}
	}
	asArray = (asArray || w.BoxScalars || o.is(classArray)) && !o.is(classScalar)
	switch {
	case o.is(classTimeFields):
		w.foreign(ErrNotPlain)
	case o.is(classDataFrame) && o.Type == List:
		w.dataFrame(o)
	case o.dim.Len > 1:
		w.array(o, 0, 0, 1)
	case (o.Type == List || o.is(classTable)) && o.names != 0 && w.TypeOf(o.names) == Character:
		w.record(o)
	case o.Type != List && o.Len == 1 && !asArray:
		w.element(o, 0)
	default:
		w.sequence(o.Len, o.Type != List, func(i int) { w.element(o, i) })
	}
}

func (w *Walker) descend() {
	if len(w.path) == api.MaxJSONDepth {
		stop(fmt.Errorf("%s nests deeper than %d levels", w.Root, api.MaxJSONDepth))
	}
	w.path = append(w.path, step{})
}

func (w *Walker) ascend() {
	w.path = w.path[:len(w.path)-1]
	w.Sink.Close()
}

func (w *Walker) sequence(length int, flat bool, each func(i int)) {
	w.descend()
	w.Sink.OpenArray(flat)
	for i := range length {
		w.Charge(valueFuel)
		w.need(0)
		w.path[len(w.path)-1].position = i + 1
		each(i)
	}
	w.ascend()
}

// array writes what lies along an axis and the later ones, so a matrix goes by rows.
func (w *Walker) array(o *object, axis, first, stride int) {
	if axis == o.dim.Len {
		w.element(o, first)
		return
	}
	extent := int(o.dim.word(axis))
	w.sequence(extent, axis == o.dim.Len-1 && o.Type != List, func(i int) { w.array(o, axis+1, first+i*stride, stride*extent) })
}

func (w *Walker) record(o *object) {
	keys := w.keys(o)
	w.descend()
	w.Sink.OpenObject()
	for i := range o.Len {
		w.key(keys.next(i))
		w.element(o, i)
	}
	w.ascend()
}

func (w *Walker) key(key []byte) {
	w.Charge(valueFuel + int64(len(key)))
	w.need(len(key))
	w.path[len(w.path)-1].key = key
	w.Sink.Key(key)
}

// blame names the current value as R code would reach it.
func (w *Walker) blame(format string, args ...any) error {
	const maxSteps, maxKeyBytes = 16, 100
	place := []byte(w.Root)
	for _, s := range w.path[:min(len(w.path), maxSteps)] {
		if s.position > 0 {
			place = append(strconv.AppendInt(append(place, '['), int64(s.position), 10), ']')
		} else {
			place = append(append(place, '$'), s.key[:min(len(s.key), maxKeyBytes)]...)
		}
	}
	return fmt.Errorf("%s %s", strings.ToValidUTF8(string(place), ""), fmt.Sprintf(format, args...))
}
