package sexp

import (
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Parsing says how JSON becomes an R value.
type Parsing struct {
	// ListsOnly makes every array a list.
	ListsOnly bool
	// MaxBytes bounds the reply.
	MaxBytes int
	Charge   func(fuel int64)
}

// JSON writes the value of text, which must have passed api.CheckJSON. Trusting
// that makes it three times as fast as a general decoder.
func (w *Writer) JSON(text []byte, parsing Parsing) error {
	p := parser{Writer: w, Parsing: parsing, text: text}
	if p.value(); p.isFull() {
		return ErrTooLarge
	}
	return nil
}

type parser struct {
	*Writer
	Parsing
	text []byte
	at   int
}

func (p *parser) isFull() bool { return len(p.Bytes) > p.MaxBytes }

// peek skips what lies between tokens, commas and colons too.
func (p *parser) peek() byte {
	for ; ; p.at++ {
		if c := p.text[p.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

// more reports whether a container goes on, and steps over its end if not.
func (p *parser) more() bool {
	if p.isFull() {
		return false
	}
	p.Charge(valueFuel)
	if c := p.peek(); c == ']' || c == '}' {
		p.at++
		return false
	}
	return true
}

func (p *parser) value() {
	switch p.peek() {
	case '{':
		p.at++
		p.Record(p.members)
	case '[':
		p.at++
		p.array()
	case '"':
		p.String(p.string())
	case 't', 'f':
		p.Bool(p.boolean())
	case 'n':
		p.at += len("null")
		p.Null()
	default:
		start := p.at
		if f, isExact := p.number(); isExact {
			p.Number(f)
		} else {
			p.bigInteger(p.text[start:p.at])
		}
	}
}

func (p *parser) boolean() bool {
	value := p.text[p.at] == 't'
	p.at += len(strconv.FormatBool(value))
	return value
}

func (p *parser) string() []byte {
	start, hasEscapes := p.at, false
	for p.at++; p.text[p.at] != '"'; p.at++ {
		if p.text[p.at] == '\\' {
			p.at++
			hasEscapes = true
		}
	}
	p.at++
	p.Charge(textFuel * int64(p.at-start))
	if !hasEscapes {
		return p.text[start+1 : p.at-1]
	}
	text, _ := jsontext.AppendUnquote(nil, p.text[start:p.at]) // it has put U+FFFD for half a surrogate pair
	return text
}

// number is not exact for an integer beyond ±(2^53 - 1).
func (p *parser) number() (value float64, isExact bool) {
	const surelyExactDigits = 15
	start, sign, whole := p.at, 1.0, 0
	if p.text[p.at] == '-' {
		sign, p.at = -1, p.at+1
	}
	for ; p.at < len(p.text) && p.text[p.at]-'0' <= 9; p.at++ {
		whole = whole*10 + int(p.text[p.at]-'0')
	}
	integerEnd := p.at
	for p.at < len(p.text) && isInNumber(p.text[p.at]) {
		p.at++
	}
	if p.at == integerEnd && p.at-start <= surelyExactDigits {
		return sign * float64(whole), true
	}
	p.Charge(valueFuel + textFuel*int64(p.at-start))
	value, _ = strconv.ParseFloat(string(p.text[start:p.at]), 64) // what is out of range is infinite
	return value, p.at != integerEnd || math.Abs(value) < 1<<53
}

func isInNumber(c byte) bool { return c-'0' <= 9 || c == '.' || c|0x20 == 'e' || c == '+' || c == '-' }

func (p *parser) array() {
	at, start := p.at, len(p.Bytes)
	if !p.ListsOnly && p.vector() {
		return
	}
	p.at, p.Bytes = at, p.Bytes[:start]
	p.open(List)
	length := 0
	for ; p.more(); length++ {
		p.value()
	}
	p.setLength(start, length)
}

// vector writes an array as a vector, and gives up at an element that does not fit.
func (p *parser) vector() bool {
	t := p.firstType()
	start, length := p.open(t), 0
	for ; p.more(); length++ {
		switch c := p.peek(); {
		case c == 'n':
			p.at += len("null")
			p.na(t)
		case typeStartedBy(c) != t || t == List:
			return false
		case t == Logical:
			p.words(logical(p.boolean()))
		case t == Character:
			p.Text(p.string())
		default:
			f, isExact := p.number()
			if p.double(f); !isExact {
				return false
			}
		}
	}
	p.closeArray(start, length)
	return true
}

// firstType looks past nulls. They alone are logical, as NA is; no elements at all
// are numbers, so that sum and the like work on any array of numbers.
func (p *parser) firstType() Type {
	at := p.at
	defer func() { p.at = at }()
	if p.peek() == ']' {
		return Double
	}
	for p.peek() == 'n' {
		p.at += len("null")
	}
	return typeStartedBy(p.peek())
}

func typeStartedBy(c byte) Type {
	switch c {
	case '"':
		return Character
	case 't', 'f', ']':
		return Logical
	case '[', '{':
		return List
	default:
		return Double
	}
}

func (p *parser) na(t Type) {
	switch t {
	case Double:
		p.Bytes = le.AppendUint64(p.Bytes, naDouble)
	case Character:
		p.words(uint32(chars), math.MaxUint32)
	default:
		p.words(naInteger)
	}
}

// members writes an object's values and returns its keys. A repeated key keeps
// its first place and its last value, as in JavaScript and Python.
func (p *parser) members() [][]byte {
	var (
		names  [][]byte
		spans  [][2]int
		taken  keySet
		repeat bool
	)
	start := len(p.Bytes)
	for p.more() {
		name, from := p.string(), len(p.Bytes)
		p.value()
		if earlier := taken.add(name); earlier >= 0 {
			spans[earlier], repeat = [2]int{from, len(p.Bytes)}, true
		} else {
			names, spans = append(names, name), append(spans, [2]int{from, len(p.Bytes)})
		}
	}
	if repeat && !p.isFull() {
		p.Charge(int64(len(p.Bytes) - start))
		written := slices.Clone(p.Bytes[start:])
		p.Bytes = p.Bytes[:start]
		for _, span := range spans {
			p.Bytes = append(p.Bytes, written[span[0]-start:span[1]-start]...)
		}
	}
	return names
}
