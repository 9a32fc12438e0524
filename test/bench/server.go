package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

func (b *bench) startServer(ctx context.Context) error {
	if b.server != nil {
		return nil
	}
	server := system.NewServer(b.petri, b.scratch, b.cacheDir)
	err := server.Start(ctx)
	if err == nil {
		b.server = server
	}
	return err
}

// push stores a workload under its own name.
func (b *bench) push(ctx context.Context, name string) error {
	if err := b.startServer(ctx); err != nil {
		return err
	}
	script, err := b.script(ctx, name)
	if err == nil {
		_, err = execute(ctx, nil, b.petri, "script", "push", "--data-dir", b.server.DataDir, name, script)
	}
	return err
}

func (b *bench) stopServer() {
	if b.server != nil {
		_ = b.server.Stop() // the figures are taken
		b.server = nil
	}
}

// submit times `petri submit --wait`, from the first byte sent to the last result printed.
func (b *bench) submit(ctx context.Context, script string, count int) (usage, error) {
	if err := b.push(ctx, script); err != nil {
		return usage{}, err
	}
	command := runner{b.petri, "submit", "--data-dir", b.server.DataDir, "--wait", script}
	if _, err := b.over(ctx, command, script, 2000); err != nil {
		return usage{}, err
	}
	return b.over(ctx, command, script, count)
}

func submitRate(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		used, err := b.submit(ctx, script, count)
		return used.rate(count), humanize.Comma(int64(count)) + " items, end to end", err
	}
}

func submitAgainstRun(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		local, err := b.run(ctx, script, count)
		if err != nil {
			return 0, "", err
		}
		served, err := b.submit(ctx, script, count)
		return served.rate(count) / local.rate(count), fmt.Sprintf("%s items/s; petri run %s", number(served.rate(count)), number(local.rate(count))), err
	}
}

func dispatcherMemory(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		b.stopServer() // so that the peak is this batch's
		if _, err := b.submit(ctx, script, count); err != nil {
			return 0, "", err
		}
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", b.server.PID()))
		if err != nil {
			return 0, "", err
		}
		var kilobytes float64
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(peak, &kilobytes)
		return kilobytes * 1024 / 1e6, "the peak of the dispatcher with its embedded NATS", err
	}
}

// awaitItems times single runs of sum.js, one after another.
func (b *bench) awaitItems(ctx context.Context) ([]time.Duration, error) {
	const warmUp, timed = 200, 1000
	if err := b.push(ctx, "sum.js"); err != nil {
		return nil, err
	}
	var times []time.Duration
	for range warmUp + timed {
		started := time.Now()
		result, err := b.server.Client.Run(ctx, api.Item{Script: "sum.js", Data: []byte(`{"a":1,"b":2}`)})
		if err != nil {
			return nil, err
		}
		if result.Error != nil {
			return nil, result.Error
		}
		times = append(times, time.Since(started))
	}
	return times[warmUp:], nil
}

func awaitedMedian(ctx context.Context, b *bench) (float64, string, error) {
	times, err := b.awaitItems(ctx)
	if err != nil {
		return 0, "", err
	}
	return milliseconds(percentile(times, 0.5)), fmt.Sprintf("sum.js over HTTP; p99 %s ms", number(milliseconds(percentile(times, 0.99)))), nil
}

func awaitedInFlood(ctx context.Context, b *bench) (float64, string, error) {
	quiet, _, err := awaitedMedian(ctx, b)
	if err != nil {
		return 0, "", err
	}
	petri := b.server.Client
	if _, err := petri.Push(ctx, "endless", api.ScriptSpec{Language: api.JavaScript, Source: "for (;;);"}); err != nil {
		return 0, "", err
	}
	flood, err := petri.Submit(ctx, api.BatchRequest{Items: slices.Repeat([]api.Item{{Script: "endless", Data: []byte("0")}}, 5000)})
	if err != nil {
		return 0, "", err
	}
	times, err := b.awaitItems(ctx)
	if err != nil {
		return 0, "", err
	}
	_, err = petri.Cancel(ctx, flood.ID)
	p99 := milliseconds(percentile(times, 0.99))
	return p99 / quiet, fmt.Sprintf("p99 %s ms beside endless loops; median %s ms without", number(p99), number(quiet)), err
}
