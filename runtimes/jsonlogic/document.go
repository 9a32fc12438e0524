package jsonlogic

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

// token locates one value or key in a document. An array's or object's members
// follow its own token.
type token struct {
	start, end uint32
	// link holds the kind, and above it the first token after the value.
	link uint32
}

const (
	tokenBytes = int(unsafe.Sizeof(token{}))
	kindBits   = 3
)

func (t token) kind() kind   { return kind(t.link & (1<<kindBits - 1)) }
func (t token) next() uint32 { return t.link >> kindBits }

// parseChunk is how many bytes are indexed between looks at the limits.
const parseChunk = 16 << 10

// parse indexes source, which must be valid JSON, into doc and returns its value.
func (m *machine) parse(doc *container, source string) value {
	doc.text = source
	var scan scanner
	for scan.offset < len(source) {
		offset, count := scan.offset, len(doc.tokens)
		if offset > 0 && cap(doc.tokens)-count < parseChunk {
			// Growing once, to what the text so far suggests, saves many copies.
			expected := min(int64(count)*int64(len(source)-offset)/int64(offset), m.bytesLeft/int64(tokenBytes))
			doc.tokens = slices.Grow(doc.tokens, int(expected)+parseChunk)
		}
		scan.advance(doc, min(len(source), offset+parseChunk))
		count = len(doc.tokens) - count
		m.reserve(count * tokenBytes)
		m.charge((scan.offset - offset) * byteFuel)
	}
	return m.load(doc, 0)
}

// scanner finds the tokens of valid JSON. Because the text was checked on its
// way in, this is several times faster than a decoder that checks it again.
type scanner struct {
	offset, depth int
	// open is the innermost unclosed array or object. Until it closes, its
	// token's end names the one around it.
	open uint32
}

// advance indexes every token that starts before limit.
func (s *scanner) advance(doc *container, limit int) {
	source, tokens, i := doc.text, doc.tokens, s.offset
	raw := unsafe.Slice(unsafe.StringData(source), len(source))
	for i < limit {
		start, found := i, number
		c := source[i]
		i++
		switch c {
		case ',', ':':
			continue
		case ' ', '\t', '\r', '\n':
			doc.untidy = true
			continue
		case '[', '{':
			if found = array; c == '{' {
				found = object
			}
			tokens = append(tokens, token{start: uint32(start), end: s.open, link: uint32(found)})
			s.open = uint32(len(tokens) - 1)
			s.depth++
			doc.depth = max(doc.depth, s.depth)
			continue
		case ']', '}':
			closed := &tokens[s.open]
			s.open, closed.end = closed.end, uint32(i)
			closed.link |= uint32(len(tokens)) << kindBits
			s.depth--
			continue
		case '"':
			for found, i = text, api.SkipPlainText(raw, i); source[i] != '"'; i = api.SkipPlainText(raw, i+1) {
				if source[i] == '\\' {
					i++
					found = escapedText
					doc.untidy = doc.untidy || source[i] == 'u' && source[i+1]|0x20 == 'd'
				}
			}
			i++
		case 'n':
			found, i = null, start+len("null")
		case 't':
			found, i = boolean, start+len("true")
		case 'f':
			found, i = boolean, start+len("false")
		default:
			for i < len(source) && inNumber[source[i]] {
				i++
			}
		}
		tokens = append(tokens, token{uint32(start), uint32(i), uint32(len(tokens)+1)<<kindBits | uint32(found)})
	}
	doc.tokens, s.offset = tokens, i
}

var inNumber = func() (table [256]bool) {
	for _, c := range "0123456789+-.eE" {
		table[c] = true
	}
	return table
}()

// load converts one token to a value.
func (m *machine) load(doc *container, at uint32) value {
	t := doc.tokens[at]
	raw := doc.text[t.start:t.end]
	switch t.kind() {
	case null:
		return value{}
	case boolean:
		return boolValue(raw[0] == 't')
	case number:
		return m.parseNumber(raw)
	case text:
		return stringValue(raw[1 : len(raw)-1])
	case escapedText:
		m.reserve(len(raw))
		m.charge(formatFuel + strings.Count(raw, `\`)*stepFuel)
		unquoted, _ := jsontext.AppendUnquote(nil, raw) // the only error reports half a surrogate pair, now U+FFFD
		return stringValue(view(unquoted))
	default:
		return doc.value(t.kind(), at)
	}
}
