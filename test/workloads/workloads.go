// Package workloads makes the items for the scripts in its scripts directory.
// A script's name starts with the kind of item that it takes.
package workloads

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"
)

type object = map[string]any

var kinds = map[string]func(rng *rand.Rand, index int) object{
	"sum":    func(rng *rand.Rand, index int) object { return object{"a": index, "b": rng.IntN(1000)} },
	"loop":   func(_ *rand.Rand, index int) object { return object{"seed": index, "rounds": 200_000} },
	"order":  order,
	"trace":  trace,
	"review": review,
	"route":  route,
	"sensor": sensor,
	"trip":   trip,
	"ledger": ledger,
}

// WriteItems writes count items for script as JSON Lines, the same ones every time.
func WriteItems(w io.Writer, script string, count int) error {
	name := filepath.Base(script)
	item := kinds[name[:max(0, strings.IndexAny(name, "-."))]]
	if item == nil {
		return fmt.Errorf("no kind of item goes with %s", name)
	}
	lines, rng := bufio.NewWriter(w), rand.New(rand.NewPCG(1, 1))
	encoder := json.NewEncoder(lines)
	for index := range count {
		if err := encoder.Encode(item(rng, index)); err != nil {
			return err
		}
	}
	return lines.Flush()
}

func series[T any](length int, at func(i int) T) []T {
	values := make([]T, length)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

func order(rng *rand.Rand, index int) object {
	lines := series(20, func(int) object {
		return object{"sku": fmt.Sprint("ab-", 100+rng.IntN(900)), "qty": rng.IntN(5), "cents": rng.IntN(9000), "group": string(rune('a' + rng.IntN(3)))}
	})
	return object{"id": fmt.Sprint("order-", index), "customer": object{"email": fmt.Sprintf("c%d@example.com", index)}, "lines": lines}
}

func trace(rng *rand.Rand, index int) object {
	raw := series(5000, func(i int) int { return int(20000 + 4000*math.Exp(-float64(i)/900) + 30*rng.NormFloat64()) })
	return object{"time": index, "set": []object{{"label": "env", "temperature": 21.5}, {"label": "PIRK", "data_raw": raw}}}
}

var vocabulary = strings.Fields("The parcel came late, but the lamp works well. It was broken at first; support sent a new one. Bright and cheap!")

func review(rng *rand.Rand, index int) object {
	words := series(60, func(int) string { return vocabulary[rng.IntN(len(vocabulary))] })
	return object{
		"author": fmt.Sprintf("user%d@example.com", index), "stars": 1 + rng.IntN(5), "text": strings.Join(words, " "),
		"posted": time.Unix(1_700_000_000+rng.Int64N(1e8), 0).UTC().Format(time.RFC3339),
	}
}

func route(rng *rand.Rand, _ int) object {
	walk := func(degrees float64) []float64 {
		return series(40, func(int) float64 {
			degrees += rng.NormFloat64() / 100
			return math.Round(degrees*1e5) / 1e5
		})
	}
	return object{"lat": walk(52), "lon": walk(5)}
}

func sensor(rng *rand.Rand, index int) object {
	readings := series(101, func(int) float64 { return math.Round(2000+150*rng.ExpFloat64()) / 100 })
	return object{"site": "greenhouse", "unit": index, "readings": readings}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func trip(rng *rand.Rand, index int) object {
	return object{
		"id": fmt.Sprint("trip-", index), "vehicle": pick(rng, "car", "van", "bike"), "coupon": pick[any](rng, nil, "SPRING10", "STAFF"),
		"pickup": object{"zone": pick(rng, "A", "B", "C"), "at": time.Unix(1_700_000_000+rng.Int64N(1e8), 0).UTC().Format(time.RFC3339)},
		"km":     float64(5+rng.IntN(300)) / 10, "minutes": 3 + rng.IntN(50), "passengers": 1 + rng.IntN(4),
		"tolls": series(rng.IntN(3), func(int) float64 { return float64(1+rng.IntN(20)) / 4 }),
	}
}

// ledger is a little over 1 MiB, and so too large for one message.
func ledger(rng *rand.Rand, _ int) object {
	return object{"entries": series(12_000, func(i int) object {
		return object{
			"account": fmt.Sprint(4000 + 10*rng.IntN(40)), "cents": rng.IntN(200_000) - 100_000, "cleared": rng.IntN(10) > 0,
			"day": time.Date(2026, 1, 1+i/33, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), "memo": fmt.Sprint(pick(rng, "Invoice ", "Café ", "Rent "), i),
		}
	})}
}
