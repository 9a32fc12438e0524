package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/dispatcher/signature"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/workloads"
)

// timeEach calls do one time after another, and returns the times of all but the first tenth.
func timeEach(count int, do func() error) (times []time.Duration, err error) {
	for range count + count/10 {
		started := time.Now()
		if err := do(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(started))
	}
	return times[count/10:], nil
}

// itemsAsJSON gives each of a workload's items a place in format.
func itemsAsJSON(script, format string, count int) ([]byte, error) {
	var lines bytes.Buffer
	err := workloads.WriteItems(&lines, script, count)
	var items [][]byte
	for line := range bytes.Lines(lines.Bytes()) {
		items = append(items, fmt.Appendf(nil, format, script, bytes.TrimSpace(line)))
	}
	return bytes.Join(items, []byte(", ")), err
}

// post sends a request whose answer must hold count successes.
func (b *bench) post(ctx context.Context, path string, header http.Header, body []byte, count int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.server.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := b.server.Client.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && bytes.Count(answer, []byte(`"success":true,"output"`)) != count {
		err = fmt.Errorf("not every item succeeded: %.300s", answer)
	}
	return err
}

func (b *bench) timePosts(ctx context.Context, path string, header http.Header, body []byte, count int) ([]time.Duration, error) {
	return timeEach(300, func() error { return b.post(ctx, path, header, body, count) })
}

func (b *bench) createKey(ctx context.Context, flags ...string) (key store.Key, err error) {
	var printed bytes.Buffer
	if _, err := execute(ctx, &printed, append([]string{b.petri, "key", "create", "--data-dir", b.server.DataDir}, flags...)...); err != nil {
		return key, err
	}
	err = json.Unmarshal(printed.Bytes(), &key)
	return key, err
}

// signedBatch times an openJII client's request, whose keys are out of order.
func signedBatch(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		if err := b.push(ctx, script); err != nil {
			return 0, "", err
		}
		key, err := b.createKey(ctx, "--signing")
		if err != nil {
			return 0, "", err
		}
		items, err := itemsAsJSON(script, `{"macro_id": %q, "id": "row", "data": %s}`, count)
		if err != nil {
			return 0, "", err
		}
		body, now := fmt.Appendf(nil, `{"items": [%s]}`, items), strconv.FormatInt(time.Now().Unix(), 10)
		times, err := b.timePosts(ctx, "/api/v1/macros/execute-batch", http.Header{
			signature.HeaderKeyID: {key.ID}, signature.HeaderTimestamp: {now}, signature.HeaderSignature: {signature.Sign(key.Secret, now, body)},
		}, body, count)
		if err != nil {
			return 0, "", err
		}
		return milliseconds(percentile(times, 0.5)), fmt.Sprintf("the median of %d items of %s; p99 %s ms", count, script, number(milliseconds(percentile(times, 0.99)))), nil
	}
}

// tenancyShare is the part of an awaited batch's time that goes to authentication and
// metering. Neither can be switched off, so each is timed by itself on the server's database.
func tenancyShare(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		if err := b.push(ctx, script); err != nil {
			return 0, "", err
		}
		items, err := itemsAsJSON(script, `{"script": %q, "data": %s}`, count)
		if err != nil {
			return 0, "", err
		}
		url, stop, err := b.database(ctx)
		if err != nil {
			return 0, "", err
		}
		defer stop()
		requests, err := b.timePosts(ctx, "/v1/batches?wait=true", b.bearer(), fmt.Appendf(nil, `{"items": [%s]}`, items), count)
		if err != nil {
			return 0, "", err
		}
		authentication, err := timeAuthentication(ctx, url, b.server.Key)
		if err != nil {
			return 0, "", err
		}
		metering, err := timeMetering(ctx, url)
		whole := percentile(requests, 0.5)
		return 100 * float64(authentication+metering) / float64(whole), fmt.Sprintf("%s ms and %s ms of the %s ms for %d items of %s",
			number(milliseconds(authentication)), number(milliseconds(metering)), number(milliseconds(whole)), count, script), err
	}
}

func timeAuthentication(ctx context.Context, url, key string) (time.Duration, error) {
	db, err := store.Open(ctx, url)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	times, err := timeEach(1000, func() error {
		_, err := db.Authenticate(ctx, key)
		return err
	})
	if err != nil {
		return 0, err
	}
	return percentile(times, 0.5), nil
}

// timeMetering is the time to check a quota and to charge for each report of the
// latest batch. It counts round trips and commits that the real calls share.
func timeMetering(ctx context.Context, url string) (time.Duration, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `set synchronous_commit = off`); err != nil {
		return 0, err
	}
	var reports time.Duration
	err = conn.QueryRow(ctx, `select count(*) from results where batch_id = (select id from batches order by id desc limit 1)`).Scan((*int64)(&reports))
	if err != nil {
		return 0, err
	}
	times, err := timeEach(1000, func() error {
		_, err := conn.Exec(ctx, `select quota_is_spent(0, 1), add_to_backlog(0, 'bulk', 0, 1), meter(0, '{of no tenant}', '{1}', '{0}', '{1}')`)
		return err
	})
	if err != nil {
		return 0, err
	}
	return reports * percentile(times, 0.5), nil
}
