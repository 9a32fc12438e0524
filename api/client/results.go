package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

// ResultOptions select a batch's results.
type ResultOptions struct {
	// Follow waits for the items that have no outcome yet.
	Follow bool
	// Wait, with Follow, fails at once the items whose language no live executor has.
	Wait bool
	// Failed leaves out the items that succeeded.
	Failed bool
	// From is the index to start at.
	From int64
}

var errStopped = errors.New("the caller stopped reading")

// Results yields a batch's envelopes in order, each once, even if the
// connection breaks. An error, if there is one, comes last.
func (c *Client) Results(ctx context.Context, batch string, options ResultOptions) iter.Seq2[api.Envelope, error] {
	return func(yield func(api.Envelope, error) bool) {
		err := c.ResultLines(ctx, batch, options, func(lines []byte) error {
			for line := range bytes.Lines(lines) {
				var envelope api.Envelope
				if err := json.Unmarshal(line, &envelope, api.LenientJSON); err != nil {
					return fmt.Errorf("read a result: %w", err)
				}
				if !yield(envelope, nil) {
					return errStopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(api.Envelope{}, err)
		}
	}
}

// ResultLines is Results without the decoding. It passes take the whole lines
// of NDJSON that have arrived, which are valid until take returns.
func (c *Client) ResultLines(ctx context.Context, batch string, options ResultOptions, take func(lines []byte) error) error {
	return c.retry(ctx, func() error {
		parameters := query.Of("follow", options.Follow, "wait", options.Wait, "failed", options.Failed, "from", options.From)
		return c.attempt(ctx, get(batchPath(batch)+"/results", parameters), func(body io.Reader) error {
			from := options.From
			scanner := bufio.NewScanner(body)
			scanner.Buffer(make([]byte, 64<<10), 1<<30)
			scanner.Split(wholeLines())
			for scanner.Scan() {
				lines := scanner.Bytes()
				last, err := lastIndex(lines)
				if err != nil {
					return err
				}
				options.From = last + 1
				if err := take(lines); err != nil {
					return err
				}
			}
			if err := scanner.Err(); err != nil {
				return transient{error: fmt.Errorf("the results broke off: %w", err), progressed: options.From > from}
			}
			return nil
		})
	})
}

// wholeLines splits after the last newline. It searches each byte once, however
// many reads a long line takes.
func wholeLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.LastIndexByte(data[searched:], '\n'); i >= 0 {
			end := searched + i + 1
			searched = 0
			return end, data[:end], nil
		}
		if searched = len(data); atEOF && len(data) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	}
}

func lastIndex(lines []byte) (index int64, err error) {
	line := lines[bytes.LastIndexByte(lines[:len(lines)-1], '\n')+1:]
	if _, err := fmt.Fscanf(bytes.NewReader(line), `{"index":%d`, &index); err != nil {
		return 0, fmt.Errorf("read a result: it does not start with its index: %.40q", line)
	}
	return index, nil
}
