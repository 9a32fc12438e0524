// Package signature signs request bodies as openJII's clients do.
package signature

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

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
	mac.Write(Canonical(body))
	return hex.EncodeToString(mac.Sum(nil))
}

// Canonical is JSON as Python's json.dumps writes it with sort_keys, no spaces and
// no ensure_ascii, but with numbers as they were spelled. Other text stays as it is.
//
// The library's own sorting goes by UTF-16, where Python's goes by code point, and
// copies a value once for each level above it.
func Canonical(body []byte) []byte {
	text, err := jsontext.AppendFormat(make([]byte, 0, len(body)), body, api.LenientJSON)
	if err != nil {
		return body
	}
	s := sorter{text: text}
	if s.scan(); len(s.unsorted) == 0 {
		return text
	}
	slices.SortFunc(s.unsorted, func(a, b object) int { return cmp.Compare(a.start, b.start) })
	return s.write(make([]byte, 0, len(text)), span{0, int32(len(text))})
}

// span is a part of the text, whose size a request's limit keeps far below 2 GiB.
type span struct{ start, end int32 }

// object is what lies between a pair of braces, and its members in the right order.
type object struct {
	span
	members []span
}

type member struct {
	span
	name []byte
}

// sorter reads JSON that is known to be compact and valid, which takes far less than a decoder does.
type sorter struct {
	text []byte
	at   int32
	// open has the members so far of every object that is being read.
	open     []member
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
func (s *sorter) skipString() (escapes bool) {
	for s.at++; s.text[s.at] != '"'; s.at++ {
		if s.text[s.at] == '\\' {
			s.at, escapes = s.at+1, true
		}
	}
	return escapes
}

// scanObject goes from the opening brace to the closing one.
func (s *sorter) scanObject() {
	start, first := s.at+1, len(s.open)
	for s.text[s.at] != '}' {
		if s.at++; s.text[s.at] == '}' {
			return
		}
		at := s.at
		escapes := s.skipString()
		name := s.text[at+1 : s.at]
		if s.at++; escapes {
			name, _ = jsontext.AppendUnquote(nil, s.text[at:s.at]) // it is a valid string
		}
		s.scan()
		s.open = append(s.open, member{span{at, s.at}, name})
	}
	members, byName := s.open[first:], func(a, b member) int { return bytes.Compare(a.name, b.name) }
	if s.open = s.open[:first]; slices.IsSortedFunc(members, byName) {
		return
	}
	// A repeated name keeps its order, on which the meaning depends.
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(byName(a, b), cmp.Compare(a.start, b.start)) })
	sorted := object{span{start, s.at}, make([]span, len(members))}
	for i, m := range members {
		sorted.members[i] = m.span
	}
	s.unsorted = append(s.unsorted, sorted)
}

// write appends a part of the text, with the objects within it sorted.
func (s *sorter) write(out []byte, part span) []byte {
	for {
		// The search starts one byte on, past the object whose first member this may be.
		next, _ := slices.BinarySearchFunc(s.unsorted, part.start+1, func(o object, at int32) int { return cmp.Compare(o.start, at) })
		if next == len(s.unsorted) || s.unsorted[next].start >= part.end {
			return append(out, s.text[part.start:part.end]...)
		}
		o := s.unsorted[next]
		out = append(out, s.text[part.start:o.start]...)
		for _, m := range o.members {
			out = append(s.write(out, m), ',')
		}
		out, part.start = out[:len(out)-1], o.end
	}
}
