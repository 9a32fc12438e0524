// Package signature signs request bodies as openJII's clients do.
package signature

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

// The headers of a signed request.
const (
	HeaderKeyID     = "X-Api-Key-Id"
	HeaderTimestamp = "X-Databricks-Timestamp"
	HeaderSignature = "X-Databricks-Signature"
)

// Sign returns the hex HMAC-SHA256 of TIMESTAMP:CANONICAL.
func Sign(secret, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = io.WriteString(mac, timestamp+":") // a hash takes every write
	WriteCanonical(mac, body)
	return hex.EncodeToString(mac.Sum(nil))
}

// WriteCanonical writes JSON as Python's json.dumps does with sort_keys, no spaces and
// no ensure_ascii, but with numbers as they were spelled. Other text stays as it is.
// It is for writers that cannot fail.
//
// The library's own sorting goes by UTF-16, where Python's goes by code point, and
// copies a value once for each level above it.
func WriteCanonical(w io.Writer, body []byte) {
	text, err := jsontext.AppendFormat(make([]byte, 0, len(body)), body, api.LenientJSON)
	if err != nil {
		_, _ = w.Write(body)
		return
	}
	// The body may be anyone's, and hold millions of members. Lists that grew would leave several copies behind.
	members := bytes.Count(text, []byte(`":`))
	s := sorter{
		text: text, open: make([]span, 0, members), members: make([]span, 0, members),
		unsorted: make([]object, 0, min(members/2, bytes.Count(text, []byte(`{"`)))),
	}
	s.scan()
	slices.SortFunc(s.unsorted, func(a, b object) int { return cmp.Compare(a.start, b.start) })
	out := bufio.NewWriter(w)
	s.write(out, span{0, int32(len(text))})
	_ = out.Flush()
}

// span is a part of a text or a list, whose size a request's limit keeps far below 2 GiB.
type span struct{ start, end int32 }

// object is what lies between a pair of braces, and where [sorter.members] has its members.
type object struct {
	span
	members span
}

// sorter reads JSON that is known to be compact and valid, which takes far less than a decoder does.
type sorter struct {
	text []byte
	at   int32
	// open has the members so far of every object that is being read.
	open []span
	// members has those of the unsorted objects, in the right order.
	members  []span
	unsorted []object
}

// scan reads up to the comma or bracket that ends a value, and notes each object
// in it whose members are out of order.
func (s *sorter) scan() {
	for arrays := 0; int(s.at) < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '"':
			s.skipString()
		case '{':
			s.scanObject()
		case '[':
			arrays++
		case ']':
			arrays--
		case ',', '}':
			if arrays == 0 {
				return
			}
		}
	}
}

// skipString goes from the opening quote to the closing one.
func (s *sorter) skipString() {
	for s.at++; s.text[s.at] != '"'; s.at++ {
		if s.text[s.at] == '\\' {
			s.at++
		}
	}
}

// scanObject goes from the opening brace to the closing one.
func (s *sorter) scanObject() {
	start, first := s.at+1, len(s.open)
	for s.text[s.at] != '}' {
		if s.at++; s.text[s.at] == '}' {
			return
		}
		at := s.at
		s.scan()
		s.open = append(s.open, span{at, s.at})
	}
	members := s.open[first:]
	if s.open = s.open[:first]; slices.IsSortedFunc(members, s.compare) {
		return
	}
	slices.SortFunc(members, s.compare)
	place := span{int32(len(s.members)), int32(len(s.members) + len(members))}
	s.members, s.unsorted = append(s.members, members...), append(s.unsorted, object{span{start, s.at}, place})
}

// compare orders members by name. A repeated name keeps its order, on which the meaning depends.
func (s *sorter) compare(a, b span) int {
	for i, j := a.start+1, b.start+1; ; {
		var x, y int
		x, i = s.nameByte(i)
		if y, j = s.nameByte(j); x != y || x == endOfName {
			return cmp.Or(x-y, cmp.Compare(a.start, b.start))
		}
	}
}

const endOfName = -1

// nameByte reads one byte of a name, in which only ASCII is escaped.
func (s *sorter) nameByte(at int32) (value int, next int32) {
	switch c := s.text[at]; {
	case c == '"':
		return endOfName, at
	case c != '\\':
		return int(c), at + 1
	case s.text[at+1] == 'u':
		var code [1]byte
		_, _ = hex.Decode(code[:], s.text[at+4:at+6]) // it is a valid escape
		return int(code[0]), at + 6
	}
	return int("\"\\\b\f\n\r\t"[strings.IndexByte(`"\bfnrt`, s.text[at+1])]), at + 2
}

// write writes a part of the text, with the objects within it sorted.
func (s *sorter) write(out *bufio.Writer, part span) {
	for {
		// The search starts one byte on, past the object whose first member this may be.
		next, _ := slices.BinarySearchFunc(s.unsorted, part.start+1, func(o object, at int32) int { return cmp.Compare(o.start, at) })
		if next == len(s.unsorted) || s.unsorted[next].start >= part.end {
			_, _ = out.Write(s.text[part.start:part.end])
			return
		}
		o := s.unsorted[next]
		_, _ = out.Write(s.text[part.start:o.start])
		for i, member := range s.members[o.members.start:o.members.end] {
			if i > 0 {
				_ = out.WriteByte(',')
			}
			s.write(out, member)
		}
		part.start = o.end
	}
}
