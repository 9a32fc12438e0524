package api

import (
	"encoding/binary"
	"math/bits"
)

// isJSON says whether text is one JSON value within [MaxJSONDepth], whatever its
// encoding. Every item and every result passes through here, and on a small one
// jsontext, which keeps state for error messages, takes three times as long.
func isJSON(text []byte) bool {
	return skipValue(text, 0, 0) == len(text)
}

// invalid is what the skip functions return in place of the next position.
const invalid = -1

// skipValue takes the white space on both sides too.
func skipValue(text []byte, i, depth int) int {
	if i = skipSpace(text, i); i == len(text) {
		return invalid
	}
	switch text[i] {
	case '"':
		i = skipString(text, i)
	case '[', '{':
		i = skipContainer(text, i, depth+1)
	case 't':
		i = skipWord(text, i, "true")
	case 'f':
		i = skipWord(text, i, "false")
	case 'n':
		i = skipWord(text, i, "null")
	default:
		i = skipNumber(text, i)
	}
	return skipSpace(text, i)
}

func skipContainer(text []byte, i, depth int) int {
	if depth > MaxJSONDepth {
		return invalid
	}
	closing := text[i] + 2 // in ASCII, for both kinds
	if i = skipSpace(text, i+1); at(text, i) == closing {
		return i + 1
	}
	for {
		if closing == ']' {
			i = skipCounts(text, i)
		} else {
			if i = skipSpace(text, i); at(text, i) != '"' {
				return invalid
			}
			if i = skipSpace(text, skipString(text, i)); at(text, i) != ':' {
				return invalid
			}
			i++
		}
		i = skipValue(text, i, depth)
		switch at(text, i) {
		case ',':
			i++
		case closing:
			return i + 1
		default:
			return invalid
		}
	}
}

// skipCounts passes over the plain positive integers of an array, each with its
// comma, since instruments send thousands of them.
func skipCounts(text []byte, start int) int {
	for i := start; uint(i) < uint(len(text)); i++ {
		if c := text[i]; c-'0' > 9 {
			if c != ',' || text[start]-'1' > 8 {
				break
			}
			start = i + 1
		}
	}
	return start
}

func skipString(text []byte, i int) int {
	for i = SkipPlainText(text, i+1); i < len(text); i = SkipPlainText(text, i+1) {
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c == '\\':
			if i = skipEscape(text, i+1) - 1; i < 0 {
				return invalid
			}
		}
	}
	return invalid
}

// SkipPlainText passes over a JSON string's characters from i, eight at a time. It stops
// at a quote, a backslash or a control character, or anywhere in the last eight bytes.
func SkipPlainText(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		// Flipping one bit makes a quote the greatest of the bytes below 0x21.
		if found := (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

func skipEscape(text []byte, i int) int {
	switch at(text, i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		for digit := 1; digit <= 4; digit++ {
			if c := at(text, i+digit); c-'0' > 9 && (c|0x20)-'a' > 5 {
				return invalid
			}
		}
		return i + 5
	}
	return invalid
}

func skipNumber(text []byte, i int) int {
	if text[i] == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = skipDigits(text, i)
	}
	if at(text, i) == '.' {
		i = skipDigits(text, i+1)
	}
	if at(text, i)|0x20 == 'e' {
		if i++; at(text, i) == '+' || at(text, i) == '-' {
			i++
		}
		i = skipDigits(text, i)
	}
	return i
}

func skipDigits(text []byte, start int) int {
	i := start
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

func skipWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return invalid
}

func skipSpace(text []byte, i int) int {
	for c := at(text, i); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = at(text, i) {
		i++
	}
	return i
}

// at is 0 outside the text, and so at [invalid].
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}
