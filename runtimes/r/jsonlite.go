package r

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r/sexp"
)

// toJSON takes a plain value and then jsonlite's auto_unbox, na and null, whether
// digits are significant ones, digits (negative for all) and the indent.
func (s *session) toJSON(args sexp.Vector) error {
	const maxDigits, maxIndent = 17, 16
	significant, digits := s.heap.Bool(args.At(4)), min(s.heap.Int(args.At(5)), maxDigits)
	text := &sexp.JSON{Indent: strings.Repeat(" ", min(max(s.heap.Int(args.At(6)), 0), maxIndent))}
	if digits >= 0 {
		text.AppendNumber = func(dst []byte, f float64) []byte { return appendRounded(dst, f, digits, significant) }
	}
	walker := sexp.Walker{
		Heap: &s.heap, Sink: text, Root: "x", MaxBytes: s.memoryLimit() / 2, // R holds the reply and then the string
		BoxScalars:   !s.heap.Bool(args.At(1)),
		Gaps:         gapsByName[string(s.heap.String(args.At(2)))],
		NullIsObject: string(s.heap.String(args.At(3))) == "list",
	}
	walker.Walk(args.At(0), false)
	s.reply.String(text.Text)
	return nil
}

var gapsByName = map[string]sexp.Gaps{"null": sexp.GapsAreNull, "string": sexp.GapsAreText, "default": sexp.GapsAsJSONLite}

// appendRounded keeps so many decimals, except of numbers too small or large for that.
func appendRounded(dst []byte, f float64, digits int, significant bool) []byte {
	size := math.Abs(f)
	switch {
	case significant:
		return strconv.AppendFloat(dst, f, 'g', max(digits, 1), 64)
	case digits >= 10 || size <= 1e-5 || size >= math.MaxInt32:
		return strconv.AppendFloat(dst, f, 'g', int(math.Ceil(min(17, max(1, math.Log10(size))+float64(digits)))), 64)
	case digits == 0:
		return strconv.AppendFloat(dst, f, 'f', 0, 64)
	default:
		return bytes.TrimSuffix(bytes.TrimRight(strconv.AppendFloat(dst, f, 'f', digits, 64), "0"), []byte("."))
	}
}

// fromJSON takes text, and whether its arrays may be vectors.
func (s *session) fromJSON(args sexp.Vector) error {
	text, parsing := withoutBOM(s.heap.String(args.At(0))), s.parsing()
	if err := api.CheckJSON(text); err != nil {
		return fmt.Errorf("the text %w", err)
	}
	parsing.ListsOnly = !s.heap.Bool(args.At(1))
	return s.reply.JSON(text, parsing)
}
