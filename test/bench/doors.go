package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/workloads"
)

// A door is a way in that users have. It times count items, all of which must succeed.
type door func(ctx context.Context, b *bench, t traffic, count int) (time.Duration, error)

// warmRate sends ever more items, until they take a second longer than one does.
func warmRate(through door) func(context.Context, *bench, traffic) (float64, error) {
	return func(ctx context.Context, b *bench, t traffic) (float64, error) {
		if _, err := through(ctx, b, t, t.copies); err != nil {
			return 0, err
		}
		fixed, err := through(ctx, b, t, 1)
		for count := 5 * t.copies; err == nil; {
			var took time.Duration
			if took, err = through(ctx, b, t, 1+count); took-fixed >= time.Second {
				return float64(count) / (took - fixed).Seconds(), err
			}
			count = int(float64(count) * 1.4 / max(took-fixed, 30*time.Millisecond).Seconds())
		}
		return 0, err
	}
}

// afterStart times one item for each script, on a server that has loaded none.
func afterStart(through door) func(context.Context, *bench, traffic) (float64, error) {
	return func(ctx context.Context, b *bench, t traffic) (float64, error) {
		if err := b.pushCopies(ctx, t); err != nil {
			return 0, err
		}
		b.stopServer()
		took, err := through(ctx, b, t, t.copies)
		return milliseconds(took), err
	}
}

func oneRun(ctx context.Context, b *bench, t traffic) (float64, error) {
	median, _, err := oneItem(t.script)(ctx, b)
	return median, err
}

// emptyCache moves to a cache that holds nothing but R's pack.
func (b *bench) emptyCache(name string) error {
	pack := os.DirFS(filepath.Join(b.cacheDir, "r"))
	b.cacheDir = filepath.Join(b.scratch, name)
	return os.CopyFS(filepath.Join(b.cacheDir, "r"), pack)
}

func firstRunEver(ctx context.Context, b *bench, t traffic) (float64, error) {
	fresh := *b
	if err := fresh.emptyCache("cache-for-" + t.script); err != nil {
		return 0, err
	}
	used, err := fresh.run(ctx, t.script, 1)
	return milliseconds(used.wall), err
}

func pushTime(ctx context.Context, b *bench, t traffic) (float64, error) {
	if err := b.pushCopies(ctx, traffic{t.script, 1}); err != nil {
		return 0, err
	}
	started := time.Now()
	err := b.pushCopies(ctx, t)
	return milliseconds(time.Since(started)) / float64(t.copies-1), err
}

func (t traffic) name(item int) string { return fmt.Sprint(item%t.copies, "-", t.script) }

// pushCopies stores the copies that the server lacks. Each has a digest of its own.
func (b *bench) pushCopies(ctx context.Context, t traffic) error {
	if err := b.startServer(ctx); err != nil || b.pushed[t.script] >= t.copies {
		return err
	}
	path, err := b.script(ctx, t.script)
	if err != nil {
		return err
	}
	source, err := os.ReadFile(path)
	language, _ := api.LanguageOfFile(path)
	for ; err == nil && b.pushed[t.script] < t.copies; b.pushed[t.script]++ {
		n := b.pushed[t.script]
		spec := api.ScriptSpec{Language: language, Source: string(source) + strings.Repeat(" ", n)}
		if language == api.Wasm { // with a custom section
			spec.Source = base64.StdEncoding.EncodeToString(fmt.Appendf(slices.Clip(source), "\x00\x11\x10%016x", n))
		}
		_, err = b.server.Client.Push(ctx, t.name(n), spec)
	}
	return err
}

// items returns count items in the API's form, for the copies in turn.
func (t traffic) items(count int) ([][]byte, error) {
	var lines bytes.Buffer
	err := workloads.WriteItems(&lines, t.script, count)
	items := make([][]byte, 0, count)
	for line := range bytes.Lines(lines.Bytes()) {
		items = append(items, fmt.Appendf(nil, `{"script":%q,"data":%s}`, t.name(len(items)), bytes.TrimSpace(line)))
	}
	return items, err
}

// prepare readies the server for the items that it returns.
func (b *bench) prepare(ctx context.Context, t traffic, count int) ([][]byte, error) {
	items, err := t.items(count)
	return items, errors.Join(err, b.pushCopies(ctx, t))
}

func localRun(ctx context.Context, b *bench, t traffic, count int) (time.Duration, error) {
	used, err := b.run(ctx, t.script, count)
	return used.wall, err
}

func submitAndWait(ctx context.Context, b *bench, t traffic, count int) (time.Duration, error) {
	items, err := b.prepare(ctx, t, count)
	if err != nil {
		return 0, err
	}
	file := filepath.Join(b.scratch, "whole-items.jsonl")
	if err := os.WriteFile(file, bytes.Join(items, []byte("\n")), 0o600); err != nil {
		return 0, err
	}
	used, err := execute(ctx, new(output), b.petri, "submit", "--data-dir", b.server.DataDir, "--wait", "--whole-items", t.name(0), file)
	return used.wall, err
}

// waitedBatches sends requests of up to 5,000 items and about 16 MiB, one after another.
func waitedBatches(ctx context.Context, b *bench, t traffic, count int) (total time.Duration, err error) {
	items, err := b.prepare(ctx, t, count)
	if err != nil {
		return 0, err
	}
	for part := range slices.Chunk(items, min(5000, 1+(16<<20)/len(items[0]))) {
		body := fmt.Appendf(nil, `{"wait":true,"items":[%s]}`, bytes.Join(part, []byte(",")))
		started := time.Now()
		if err := b.post(ctx, "/v1/batches", b.bearer(), body, len(part)); err != nil {
			return 0, err
		}
		total += time.Since(started)
	}
	return total, nil
}

func singleRuns(ctx context.Context, b *bench, t traffic, count int) (time.Duration, error) {
	items, err := b.prepare(ctx, t, count)
	started := time.Now()
	for i := 0; i < count && err == nil; i++ {
		err = b.post(ctx, "/v1/scripts/"+t.name(i)+"/run", b.bearer(), items[i], 1)
	}
	return time.Since(started), err
}

func (b *bench) bearer() http.Header { return http.Header{"Authorization": {"Bearer " + b.server.Key}} }
