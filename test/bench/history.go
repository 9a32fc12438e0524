package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/datadir"
)

// A usual history is one batch in which scripts take turns, and their usage over some days.
const (
	historyItems   = 100_000
	historyScripts = 100
	historyDays    = 36
)

// historyRule fails one item in eleven for a common cause, and another for a cause of its own.
const historyRule = `{"if": [
  {"===": [{"%": [{"var": "n"}, 11]}, 7]}, {"throw": "the account is closed"},
  {"===": [{"%": [{"var": "n"}, 11]}, 8]}, {"throw": {"cat": ["there is no account ", {"var": "n"}]}},
  [{"var": "n"}, 1]
]}`

// historyTargets says how many times longer each command takes on ten times the history.
func historyTargets() (rows []target) {
	for _, command := range [][2]string{
		{"results", "batch results BATCH"},
		{"failed", "batch results BATCH --failed"},
		{"failures", "failures BATCH"},
		{"usage", "usage"},
		{"replay", "replay BATCH --wait"},
		{"mend", "replay BATCH --wait --latest"},
	} {
		rows = append(rows, target{"tenfold/" + command[0], atMost(15, "x"), tenfold(command[1])})
	}
	return rows
}

// history is a tenant's key and its one batch.
type history struct{ key, batch string }

func tenfold(command string) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		var times [2]float64
		for i, scale := range []int{1, 10} {
			past, err := b.history(ctx, scale)
			if err != nil {
				return 0, "", err
			}
			started := time.Now()
			if _, err := b.as(ctx, past.key, new(output), strings.Fields(strings.ReplaceAll(command, "BATCH", past.batch))...); err != nil {
				return 0, "", err
			}
			times[i] = milliseconds(time.Since(started))
		}
		return times[1] / times[0], fmt.Sprintf("%s ms, and %s ms on ten times as much", number(times[0]), number(times[1])), nil
	}
}

// as runs a command with a tenant's key. Items may fail.
func (b *bench) as(ctx context.Context, key string, stdout *output, args ...string) (string, error) {
	_, err := execute(ctx, stdout, append([]string{"env", "PETRI_URL=" + b.server.URL, "PETRI_API_KEY=" + key, b.petri}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil
	}
	return string(bytes.TrimSpace(stdout.head)), err
}

// history stores one for each scale, under a tenant of its own.
func (b *bench) history(ctx context.Context, scale int) (past history, err error) {
	if past = b.histories[scale]; past.batch != "" {
		return past, nil
	}
	tenant := fmt.Sprint("history", scale)
	if err := b.startServer(ctx); err != nil {
		return past, err
	}
	if _, err := execute(ctx, nil, b.petri, "tenant", "create", tenant, "--data-dir", b.server.DataDir); err != nil {
		return past, err
	}
	key, err := b.createKey(ctx, "--tenant", tenant)
	if err != nil {
		return past, err
	}
	petri, scripts := client.New(b.server.URL, key.Secret), scale*historyScripts
	for n := range scripts {
		for _, source := range []string{historyRule, `"mended"`} {
			if _, err := petri.Push(ctx, fmt.Sprint("rule", n), api.ScriptSpec{Language: api.JSONLogic, Source: source}); err != nil {
				return past, err
			}
		}
	}
	var lines []byte
	for n := range scale * historyItems {
		lines = fmt.Appendf(lines, `{"script":"rule%d","version":1,"data":{"n":%d}}`+"\n", n%scripts, n)
	}
	file := filepath.Join(b.scratch, "history.jsonl")
	if err := os.WriteFile(file, lines, 0o600); err != nil {
		return past, err
	}
	past.key = key.Secret
	if past.batch, err = b.as(ctx, past.key, new(output), "submit", "--whole-items", "rule0", file); err != nil {
		return past, err
	}
	if _, err := b.as(ctx, past.key, new(output), "batch", "results", past.batch, "--follow"); err != nil {
		return past, err
	}
	b.histories[scale] = past
	return past, b.repeatUsage(ctx, tenant)
}

// repeatUsage copies a tenant's usage to the days before, which no command can do.
func (b *bench) repeatUsage(ctx context.Context, tenant string) error {
	url, stop, err := b.database(ctx)
	if err != nil {
		return err
	}
	defer stop()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `
		insert into usage select tenant_id, day - ago, script, shard, succeeded, failed, code_us
		from usage, generate_series(1, $2::integer - 1) ago where tenant_id = (select id from tenants where name = $1)`, tenant, historyDays)
	return err
}

func (b *bench) database(ctx context.Context) (url string, stop func(), err error) {
	dir, err := datadir.At(b.server.DataDir)
	if err != nil {
		return "", nil, err
	}
	return dir.Database(ctx)
}
