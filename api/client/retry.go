package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/petri-run/petri/api"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second
)

// transient is a failure that another attempt may not meet.
type transient struct {
	error
	// after is the pause that the server asked for.
	after time.Duration
}

func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var giveUp time.Time
	pause := firstPause
	for {
		started := time.Now()
		err := attempt()
		failure, ok := errors.AsType[transient](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !ok:
			return err
		}
		// An attempt that lasted, such as a long stream of results, met a new outage.
		if giveUp.IsZero() || time.Since(started) > c.RetryFor && !isProblem(failure.error) {
			giveUp, pause = time.Now().Add(c.RetryFor), firstPause
		}
		wait := max(failure.after, pause) + rand.N(pause/2)
		if time.Now().Add(wait).After(giveUp) {
			return failure.error
		}
		if c.OnRetry != nil {
			c.OnRetry(failure.error)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
		pause = min(2*pause, longestPause)
	}
}

func isProblem(err error) bool {
	_, ok := errors.AsType[*api.Problem](err)
	return ok
}

// classify takes every failure to get an answer for transient, but for TLS's refusals.
func classify(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return transient{error: err}
}

// refusal reads an error's answer, which may be a proxy's rather than Petri's.
func refusal(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status is enough without it
	problem := &api.Problem{}
	if json.Unmarshal(text, problem, api.LenientJSON) != nil || problem.Detail == "" {
		problem.Title, problem.Detail = http.StatusText(response.StatusCode), fmt.Sprintf("the server answered %s", response.Status)
	}
	problem.Status = response.StatusCode
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		// A missing runtime needs an operator, and its message says what they must do.
		if problem.Code != api.CodeRuntimeUnavailable {
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
			return transient{problem, time.Duration(seconds) * time.Second}
		}
	}
	return problem
}
