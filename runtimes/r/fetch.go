package r

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/r/sexp"
)

// fetch takes a method, a URL, headers as names and values in turn, and a raw
// body. It gives the status, the URL, the headers likewise, the body and its text.
func (s *session) fetch(args sexp.Vector) error {
	const maxHeadBytes, headerOverhead = 1 << 20, 16
	room := maxHeadBytes
	take := func(text []byte) string {
		if room -= len(text) + headerOverhead; room < 0 {
			return ""
		}
		return validText(string(text))
	}
	request := api.FetchRequest{Method: take(s.heap.String(args.At(0))), URL: take(s.heap.String(args.At(1)))}
	headers, body := s.heap.Vector(args.At(2), sexp.Character), s.heap.Vector(args.At(3), sexp.Raw)
	for i := 0; i+1 < headers.Len && room >= 0; i += 2 {
		request.Headers = append(request.Headers, [2]string{take(s.heap.Text(headers.At(i))), take(s.heap.Text(headers.At(i + 1)))})
	}
	if room < 0 {
		return fmt.Errorf("the request's URL and headers are over %d bytes", maxHeadBytes)
	}
	// A body that is too large goes on cut short, to be denied and audited.
	sent := body.Data[:min(len(body.Data), api.MaxFetchBytes+1)]
	s.Charge(int64(len(sent) + maxHeadBytes - room))
	request.Body = append([]byte(nil), sent...) // the guest's memory is another item's soon

	response, err := s.Fetch(&request)
	if err != nil {
		return errors.New(validText(err.Error()))
	}
	s.reply.List(5)
	s.reply.Number(float64(response.Status))
	s.reply.String([]byte(validText(response.URL)))
	s.reply.Strings(2 * len(response.Headers))
	for _, header := range response.Headers {
		s.reply.Text([]byte(validText(header[0])))
		s.reply.Text([]byte(validText(header[1])))
	}
	s.reply.Raw(response.Body)
	s.reply.String(bytes.ToValidUTF8(withoutBOM(response.Body), []byte("\uFFFD")))
	return nil
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }
