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
	dialTimeout  = 10 * time.Second
)

// transient is a failure that another attempt may not meet.
type transient struct {
	error
	// after is the pause that the server asked for.
	after time.Duration
	// progressed says that the attempt got somewhere, so this is a new outage.
	progressed bool
}

func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var spent time.Duration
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
		case failure.progressed:
			spent, pause = 0, firstPause
		case spent > 0:
			// An attempt that took longer than a dial was waiting for its batch, not for the server.
			spent += min(time.Since(started), dialTimeout)
		}
		wait := max(failure.after, pause) + rand.N(pause/2)
		if spent += wait; spent > c.RetryFor {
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
			return transient{error: problem, after: time.Duration(seconds) * time.Second}
		}
	}
	return problem
}
