package sandbox

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/petri-run/petri/api"
)

// logs collects what a script prints. Each entry costs one byte more than its
// text, so that empty ones are bounded too.
type logs struct {
	entries []string
	// partial is a printed line that has not ended yet.
	partial []byte
	size    int
	cut     bool
}

// Log adds one entry to the item's logs.
func (in *Instance) Log(text []byte) {
	in.logs.endLine()
	in.logs.add(text)
}

// Print adds a piece of a stream to the item's logs, an entry for each line.
func (in *Instance) Print(text []byte) {
	l := &in.logs
	for len(text) > 0 && !l.cut {
		line, rest, ended := bytes.Cut(text, []byte("\n"))
		l.partial, text = append(l.partial, l.mostThatMatters(line)...), rest
		if ended || l.size+len(l.partial) > api.MaxLogBytes+utf8.UTFMax {
			l.add(l.partial)
			l.partial = l.partial[:0]
		}
	}
}

func (l *logs) mostThatMatters(text []byte) []byte {
	return text[:min(len(text), api.MaxLogBytes+2*utf8.UTFMax)]
}

func (l *logs) add(text []byte) {
	if l.cut {
		return
	}
	text = l.mostThatMatters(text)
	entry := strings.ToValidUTF8(string(text), "\uFFFD")
	if room := api.MaxLogBytes - l.size; max(len(entry), len(text)) >= room {
		if entry = cutAtCharacter(entry, room); entry != "" {
			l.entries = append(l.entries, entry)
		}
		l.entries, l.cut = append(l.entries, api.LogsCutMarker), true
		return
	}
	l.entries = append(l.entries, entry)
	l.size += len(entry) + 1
}

func (l *logs) endLine() {
	if len(l.partial) > 0 {
		l.add(l.partial)
		l.partial = l.partial[:0]
	}
}

func (l *logs) lines() []string {
	l.endLine()
	return l.entries
}
