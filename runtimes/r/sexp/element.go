package sexp

import (
	"bytes"
	"math"
	"time"
)

// isInteger reports whether text is an integer as JSON spells it.
func isInteger(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("-"))
	return len(digits) > 0 && len(bytes.TrimLeft(digits, "0123456789")) == 0 && (digits[0] != '0' || len(digits) == 1)
}

// gap names element i if it is NA, NaN or infinite, and is otherwise empty.
func (w *Walker) gap(o *object, i int) string {
	if i < 0 || i >= o.Len {
		stop(w.blame("is shorter than its dimensions say"))
	}
	switch o.Type {
	case Logical, Integer:
		if o.word(i) == naInteger {
			return "NA"
		}
	case Character:
		if o.At(i) == w.NAString {
			return "NA"
		}
	case Double:
		switch f := o.number(i); {
		case math.Abs(f) <= math.MaxFloat64:
		case f > 0:
			return "Inf"
		case f < 0:
			return "-Inf"
		case uint32(math.Float64bits(f)) == naLowWord:
			return "NA"
		default:
			return "NaN"
		}
	}
	return ""
}

func (v Vector) number(i int) float64 {
	if v.Type == Double {
		return math.Float64frombits(le.Uint64(v.Data[8*i:]))
	}
	return float64(int32(v.word(i)))
}

func (w *Walker) element(o *object, i int) {
	switch gap := w.gap(o, i); {
	case gap != "":
		w.writeGap(o, i, gap)
	case o.Type == List:
		w.value(o.At(i), false)
	case o.Type == Logical:
		w.Sink.Bool(o.word(i) != 0)
	case o.Type == Character:
		w.text(o.At(i), o.is(classBigInteger))
	case o.is(classFactor):
		w.level(o, int(o.number(i)))
	case o.is(classDate | classTime):
		w.date(o.number(i), o.is(classTime))
	case o.Type == Integer:
		w.Sink.Integer(int32(o.word(i)))
	default:
		w.Charge(2 * valueFuel)
		w.Sink.Number(o.number(i))
	}
}

func (w *Walker) text(v Value, isDigits bool) {
	w.need(len(w.name(v)) / len(nulStandIn))
	text := w.Text(v)
	switch w.need(len(text)); {
	case !isDigits:
		w.Sink.String(text)
	case isInteger(text):
		w.Sink.Digits(text)
	default:
		stop(w.blame("is a big integer whose digits were changed to other text"))
	}
}

func (w *Walker) level(o *object, code int) {
	if code < 1 || code > o.levels.Len {
		stop(w.blame("is a factor without a level for the code %d", code))
	}
	w.element(&object{Vector: o.levels}, code-1)
}

func (w *Walker) writeGap(o *object, i int, gap string) {
	const maxNamedWarnings = 8
	isNumber := (o.Type == Integer || o.Type == Double) && !o.is(classFactor|classDate|classTime)
	switch {
	case w.Gaps == GapsAreKept && gap != "NA":
		w.Sink.Number(o.number(i))
		return
	case w.Gaps == GapsAreText, w.Gaps == GapsAsJSONLite && isNumber:
		w.Sink.String([]byte(gap))
		return
	case w.Warn == nil:
	case w.warnings < maxNamedWarnings:
		w.Warn([]byte(w.blame("is %s, and was written as null", gap).Error()))
	case w.warnings == maxNamedWarnings:
		w.Warn([]byte("more values were written as null"))
	}
	w.warnings++
	w.Sink.Null()
}

// date writes a count of days or seconds since 1970 as RFC 3339, in UTC.
func (w *Walker) date(count float64, isSeconds bool) {
	const secondsPerDay, year0, year10000 = 86_400, -62_167_219_200, 253_402_300_800
	seconds, layout := count, time.RFC3339Nano
	if !isSeconds {
		seconds, layout = math.Floor(count)*secondsPerDay, time.DateOnly
	}
	if seconds < year0 || seconds >= year10000 {
		stop(w.blame("is a date outside the years 0 to 9999"))
	}
	w.Charge(4 * valueFuel)
	// A double holds today's times to a little under a microsecond.
	whole, fraction := math.Modf(seconds)
	instant := time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).UTC()
	w.Sink.String(instant.AppendFormat(nil, layout))
}
