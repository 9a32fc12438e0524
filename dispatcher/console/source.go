package console

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxListedLines = 3000
	maxLineBytes   = 2000
	contextLines   = 4
)

// sourceLine is a line of a listing. In a diff, Old is its number in the earlier version.
type sourceLine struct {
	Old, Number int
	// Mark is blamed, added, removed, gap or empty.
	Mark, Text string
}

func newLine(number int, text string) sourceLine {
	return sourceLine{Number: number, Text: excerpt(maxLineBytes, strings.TrimRight(text, "\r\n"))}
}

// listLines returns the lines from first to last, counted from 1.
func listLines(source string, first, last int) (lines []sourceLine) {
	number := 0
	for text := range strings.Lines(source) {
		if number++; number > last {
			break
		} else if number >= first {
			lines = append(lines, newLine(number, text))
		}
	}
	return lines
}

func linesAround(source string, blamed int) []sourceLine {
	if blamed <= 0 {
		return nil
	}
	lines := listLines(source, blamed-contextLines, blamed+contextLines)
	for i := range lines {
		if lines[i].Number == blamed {
			lines[i].Mark = "blamed"
		}
	}
	return lines
}

// bounded ends a listing that would make the page slow.
func bounded(lines []sourceLine) []sourceLine {
	if len(lines) > maxListedLines {
		return append(lines[:maxListedLines], sourceLine{Mark: "gap", Text: "The rest is left out; `petri script show` prints all."})
	}
	return lines
}

func diffLines(before, after string) (lines []sourceLine, err error) {
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	shift := 0
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, sourceLine{Mark: "gap", Text: "⋯"})
		}
		old := hunk.FromLine
		for _, changed := range hunk.Lines {
			line := newLine(old+shift, changed.Content)
			switch changed.Kind {
			case udiff.Insert:
				line.Mark = "added"
				shift++
			case udiff.Delete:
				line.Mark, line.Old, line.Number = "removed", old, 0
				old, shift = old+1, shift-1
			default:
				line.Old = old
				old++
			}
			lines = append(lines, line)
		}
	}
	return bounded(lines), err
}
