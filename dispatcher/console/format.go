package console

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/petri-run/petri/dispatcher/console/plot"
)

// count takes any signed integer, since templates convert none.
func count(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) }

// counted is a count and its noun, whose plural must end in s.
func counted(n any, noun string) string {
	if count(n) != "1" {
		noun += "s"
	}
	return count(n) + " " + noun
}

func span(d time.Duration) string { return millis(float64(d) / float64(time.Millisecond)) }

func millis(ms float64) string {
	switch {
	case ms < 1000:
		return plot.Number(ms) + " ms"
	case ms < 120e3:
		return plot.Number(ms/1e3) + " s"
	case ms < 7200e3:
		return plot.Number(ms/60e3) + " min"
	}
	return plot.Number(ms/3600e3) + " h"
}

func percent(part, whole int64) string {
	return plot.Number(100*float64(part)/float64(max(whole, 1))) + "%"
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return humanize.Time(t)
}

func utc(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// shortID is the random end of an id, whose start is a time.
func shortID(id string) string { return id[max(0, len(id)-8):] }

// words turns a name such as still_failing into a label.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// excerpt takes a string or raw JSON, and cuts it between characters.
func excerpt(limit int, value any) string {
	text, isString := value.(string)
	if !isString {
		raw := reflect.ValueOf(value).Bytes()
		text = string(raw[:min(len(raw), limit+1)])
	}
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
