package httpapi

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const maxPage = 1000

// params reads a query. It keeps the first error, for one check at the end.
type params struct {
	url.Values
	err error
}

func paramsOf(r *http.Request) *params {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return &params{err: badRequest("the query is malformed: %v", err)}
	}
	return &params{Values: values}
}

// param returns the zero value if the parameter is absent.
func param[T any](p *params, name, expected string, parse func(string) (T, error)) (value T) {
	text := p.Get(name)
	if text == "" {
		return value
	}
	value, err := parse(text)
	if err != nil && p.err == nil {
		p.err = badRequest("%s is %.80q; it must be %s", name, text, expected)
	}
	return value
}

func (p *params) flag(name string) bool { return param(p, name, "true or false", strconv.ParseBool) }

func (p *params) count(name string, most int64) int64 {
	return param(p, name, "a whole number from 0 to "+strconv.FormatInt(most, 10), func(text string) (int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err == nil && (n < 0 || n > most) {
			err = strconv.ErrRange
		}
		return n, err
	})
}

func (p *params) version() int { return int(p.count("version", math.MaxInt32)) }

func (p *params) name(name string) string {
	return param(p, name, "a script's name", func(text string) (string, error) { return text, api.CheckName(text) })
}

const timeForms = "an RFC 3339 time or a date"

func (p *params) period() (from, to time.Time) {
	return param(p, "from", timeForms, parseStart), param(p, "to", timeForms, parseEnd)
}

func parseStart(text string) (time.Time, error) {
	if len(text) == len(time.DateOnly) {
		return time.Parse(time.DateOnly, text)
	}
	return time.Parse(time.RFC3339, text)
}

// parseEnd takes a date to include that day.
func parseEnd(text string) (time.Time, error) {
	end, err := parseStart(text)
	if len(text) == len(time.DateOnly) {
		end = end.AddDate(0, 0, 1)
	}
	return end, err
}

func (p *params) batchOptions() api.BatchOptions {
	return api.BatchOptions{
		Wait:    p.flag("wait"),
		Timeout: param(p, "timeout", "a number of seconds", func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }),
		Now:     param(p, "now", timeForms, parseStart),
	}
}

func batchID(r *http.Request) (uuid.UUID, error) {
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return id, store.ErrNotFound
	}
	return id, nil
}
