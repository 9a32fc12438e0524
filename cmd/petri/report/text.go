package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// IsTerminal reports whether stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Plain spells out the characters of text that would steer a terminal, but for
// newlines and tabs.
func Plain(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var plain strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&plain, `\u%04x`, r)
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

var oneLine = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Table prints records in columns under heading, whose names are separated by tabs.
func Table[T any](w io.Writer, records []T, heading string, cells func(T) []any) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if heading != "" {
		fmt.Fprintln(table, heading)
	}
	for _, record := range records {
		var row []string
		for _, cell := range cells(record) {
			if moment, ok := cell.(time.Time); ok {
				cell = moment.UTC().Format(time.RFC3339)
			}
			row = append(row, oneLine.Replace(Plain(fmt.Sprint(cell))))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// JSON prints each record on a line of its own.
func JSON[T any](w io.Writer, records ...T) error {
	for _, record := range records {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(record); err != nil {
			return err
		}
		if _, err := io.WriteString(w, Plain(line.String())); err != nil {
			return err
		}
	}
	return nil
}
