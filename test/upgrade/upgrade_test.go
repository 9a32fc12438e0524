// Package upgrade holds today's code to the databases that releases wrote.
// record.sh made each directory of testdata with one release's binary.
package upgrade

import (
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/fixture"
	"github.com/petri-run/petri/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	releases, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, dir := range releases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			url := fixture.Database(t)
			_, err := connect(t, url).Exec(t.Context(), unzip(t, dir, "database.sql.gz"))
			require.NoError(t, err)

			s := stack.New(t, stack.Options{DatabaseURL: url})
			fresh := stack.New(t, stack.Options{})
			require.Equal(t, schema(t, fresh.DatabaseURL), schema(t, url), "a released migration was edited")

			d := s.Dispatcher(dispatcher.Config{})
			repeatCalls(t, d, unzip(t, dir, "stored.jsonl.gz"))
			s.Executor(executor.Config{})
			d.AwaitExecutors(1)
			repeatCalls(t, d, unzip(t, dir, "continued.jsonl.gz"))
			sendSigned(t, d, dir)
		})
	}
}

// repeatCalls requires the answers that the release gave. They may have gained members.
func repeatCalls(t *testing.T, d *stack.Dispatcher, calls string) {
	require.NotEmpty(t, calls)
	for line := range strings.Lines(calls) {
		var call struct {
			Key, Route, Body, Answer string
			IdempotencyKey           string `json:"idempotency_key"`
			Status                   int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &call))
		answer := d.Caller(stack.Tenant{Secret: call.Key}).Call(call.Route, call.Body, "Idempotency-Key", call.IdempotencyKey)
		require.Equal(t, call.Status, answer.Status, "%s: %.300s", call.Route, answer.Body)
		require.NoError(t, holds(values(t, string(answer.Body)), values(t, call.Answer)), call.Route)
	}
}

func sendSigned(t *testing.T, d *stack.Dispatcher, dir string) {
	secret, err := os.ReadFile(filepath.Join(dir, "signing-secret"))
	require.NoError(t, err)
	body, now := `{"data":{"a":1}}`, fmt.Sprint(time.Now().Unix())
	signature := hmac.New(sha256.New, secret)
	signature.Write([]byte(now + ":" + body))
	answer := d.Caller(stack.Tenant{}).Call("POST /api/v1/macros/echo/execute", body,
		"x-api-key-id", "pipeline", "x-databricks-timestamp", now, "x-databricks-signature", fmt.Sprintf("%x", signature.Sum(nil)))
	require.Equal(t, map[string]any{"a": 1.0}, stack.Decode[map[string]any](answer, http.StatusOK)["output"])
}

// holds says where got lacks something of want.
func holds(got, want any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for name, member := range want {
				if err := holds(got[name], member); err != nil {
					return fmt.Errorf("/%s%w", name, err)
				}
			}
			return nil
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if err := holds(got[i], want[i]); err != nil {
					return fmt.Errorf("/%d%w", i, err)
				}
			}
			return nil
		}
	default:
		if got == want {
			return nil
		}
	}
	return fmt.Errorf(" is %.500s, and was %.500s", fmt.Sprint(got), fmt.Sprint(want))
}

// values reads JSON or NDJSON, and keeps each number's digits.
func values(t *testing.T, text string) (values []any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return values
		}
		require.NoError(t, err)
		values = append(values, value)
	}
}

func schema(t *testing.T, url string) (definitions []string) {
	require.NoError(t, connect(t, url).QueryRow(t.Context(), `select array(
		select concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default)
			from information_schema.columns where table_schema = 'public'
		union all select indexdef from pg_indexes where schemaname = 'public'
		union all select pg_get_functiondef(oid) from pg_proc where pronamespace = 'public'::regnamespace and prokind = 'f'
		order by 1)`).Scan(&definitions))
	return definitions
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func unzip(t *testing.T, dir, name string) string {
	file, err := os.Open(filepath.Join(dir, name))
	require.NoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}
