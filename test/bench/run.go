package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

func (b *bench) run(ctx context.Context, script string, count int) (usage, error) {
	command, err := b.petriRun(ctx, script)
	if err != nil {
		return usage{}, err
	}
	return b.over(ctx, command, script, count)
}

func (u usage) rate(count int) float64 { return float64(count) / u.wall.Seconds() }

func milliseconds(duration time.Duration) float64 { return duration.Seconds() * 1000 }

func percentile(times []time.Duration, share float64) time.Duration {
	slices.Sort(times)
	return times[int(share*float64(len(times)))]
}

func oneItem(script string) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		times := make([]time.Duration, 11)
		for i := range times {
			used, err := b.run(ctx, script, 1)
			if err != nil {
				return 0, "", err
			}
			times[i] = used.wall
		}
		return milliseconds(percentile(times, 0.5)), fmt.Sprintf("%s, the median of %d processes", script, len(times)), nil
	}
}

func runMemory(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		used, err := b.run(ctx, script, count)
		return used.peakMB, fmt.Sprintf("%s, %s items at %s a second", script, humanize.Comma(int64(count)), number(used.rate(count))), err
	}
}

func twoCores(script string, count int) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		command, err := b.petriRun(ctx, script)
		if err != nil {
			return 0, "", err
		}
		var rates [2]float64
		for i := range rates {
			used, err := b.over(ctx, append(runner{"env", fmt.Sprint("GOMAXPROCS=", i+1)}, command...), script, count)
			if err != nil {
				return 0, "", err
			}
			rates[i] = used.rate(count)
		}
		return rates[1] / rates[0], fmt.Sprintf("%s, %s items/s on two cores and %s on one", script, number(rates[1]), number(rates[0])), nil
	}
}
