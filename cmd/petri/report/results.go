// Package report prints results, progress and tables, for people and for programs.
package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/schollz/progressbar/v3"

	"github.com/petri-run/petri/api"
)

// Results prints envelopes: as JSON Lines, or as short lines for people.
// Progress and the summary go to the other stream.
type Results struct {
	out        *bufio.Writer
	status     io.Writer
	onTerminal bool
	asJSON     bool
	line       []byte

	bar           *progressbar.ProgressBar // nil unless status is a terminal
	total         atomic.Int64
	started       time.Time
	count, failed int64
}

// NewResults starts the clock.
func NewResults(out, status io.Writer, asJSON bool) *Results {
	r := &Results{status: status, asJSON: asJSON, onTerminal: IsTerminal(out), started: time.Now()}
	if IsTerminal(status) {
		r.bar = progressbar.NewOptions64(-1,
			progressbar.OptionSetWriter(status), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("items"),
			progressbar.OptionSetWidth(24), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
		if r.onTerminal {
			out = barClearer{out, r.bar}
		}
	}
	r.out = bufio.NewWriterSize(out, 256<<10)
	return r
}

// barClearer keeps results from being printed into the progress bar's line.
type barClearer struct {
	out io.Writer
	bar *progressbar.ProgressBar
}

func (c barClearer) Write(p []byte) (int, error) {
	_ = c.bar.Clear()
	return c.out.Write(p)
}

// ShowsProgress reports whether [Results.SetTotal] is of any use.
func (r *Results) ShowsProgress() bool { return r.bar != nil }

// SetTotal says how many envelopes will come. Any goroutine may call it.
func (r *Results) SetTotal(total int64) { r.total.Store(total) }

// Write prints one envelope.
func (r *Results) Write(envelope *api.Envelope) error {
	if r.asJSON {
		r.line = envelope.AppendJSON(r.line[:0])
		return r.print(r.line, envelope.Success)
	}
	return r.print([]byte(describe(envelope)), envelope.Success)
}

// WriteLines shows envelopes as a server sent them, where it can without decoding them.
func (r *Results) WriteLines(lines []byte) error {
	for line := range bytes.Lines(lines) {
		if err := r.writeLine(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return err
		}
	}
	return r.Flush()
}

func (r *Results) writeLine(line []byte) error {
	if r.asJSON {
		// Only strings and numbers come before that name, and a string holds no bare quote.
		_, value, _ := bytes.Cut(line, []byte(`,"success":`))
		return r.print(line, bytes.HasPrefix(value, []byte("true")))
	}
	var envelope api.Envelope
	if err := json.Unmarshal(line, &envelope, api.LenientJSON); err != nil {
		return fmt.Errorf("read a result: %w", err)
	}
	return r.Write(&envelope)
}

func (r *Results) print(line []byte, success bool) error {
	if r.count++; !success {
		r.failed++
	}
	if r.onTerminal || !r.asJSON {
		line = []byte(Plain(string(line)))
	}
	_, _ = r.out.Write(line) // the next call reports the error
	return r.out.WriteByte('\n')
}

// Flush shows what has been written, and moves the progress bar.
func (r *Results) Flush() error {
	err := r.out.Flush()
	if r.bar != nil {
		if total := r.total.Swap(0); total > r.count {
			r.bar.ChangeMax64(total)
		}
		_ = r.bar.Set64(r.count)
	}
	return err
}

// Finish prints the summary, and returns how many items failed. A command that
// broke off before its first result has no summary.
func (r *Results) Finish(brokeOff bool) (failed int64, err error) {
	err = r.out.Flush()
	if r.bar != nil {
		_ = r.bar.Clear()
	}
	if r.count > 0 || !brokeOff {
		fmt.Fprintf(r.status, "%s succeeded, %s failed in %v\n",
			humanize.Comma(r.count-r.failed), humanize.Comma(r.failed), time.Since(r.started).Round(time.Millisecond))
	}
	return r.failed, err
}

func describe(envelope *api.Envelope) string {
	label := fmt.Sprint(envelope.Index)
	if len(envelope.ID) > 0 {
		label += " " + string(envelope.ID)
	}
	text := fmt.Sprintf("ok    %s  %s", label, envelope.Output)
	if envelope.Error != nil {
		text = fmt.Sprintf("FAIL  %s  %v", label, envelope.Error)
		if stack := strings.TrimRight(envelope.Error.Stack, "\n"); stack != "" {
			text += "\n" + stack
		}
	}
	notes := []string{text}
	for _, log := range envelope.Logs {
		notes = append(notes, "log: "+log)
	}
	for _, warning := range envelope.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	return strings.ReplaceAll(strings.Join(notes, "\n"), "\n", "\n      ")
}
