// Command jsonlogic times Petri's JSONLogic beside diegoholiveira/jsonlogic, from
// JSON bytes to JSON bytes. It is a module of its own so that the peer stays out
// of the product's go.mod.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"reflect"
	"syscall"
	"text/tabwriter"
	"time"

	peer "github.com/diegoholiveira/jsonlogic/v3"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
)

const (
	targetRatio = 5
	rounds      = 5
	roundTime   = 100 * time.Millisecond
)

func main() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "JSONLogic, CPU µs per item\tbytes\tPetri\tpeer\tratio\ttarget\twith input check\t")
	for _, w := range workloads() {
		times, err := w.measure()
		if err != nil {
			log.Fatalf("%s: %v", w.name, err)
		}
		// The peer has two ways in, and is given the faster.
		petri, checked, best := times[0], times[1], min(times[2], times[3])
		verdict := "met"
		if best/petri < targetRatio {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%d\t%.2f\t%.2f\t%.1fx\t%dx %s\t%.1fx\t\n",
			w.name, len(w.data), petri, best, best/petri, targetRatio, verdict, best/checked)
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

type contender func() ([]byte, error)

// contenders are Petri, Petri with the check that the dispatcher makes of each
// item, the peer, and the peer with its rule decoded once.
func (w workload) contenders() ([]contender, error) {
	ctx, rule := context.Background(), []byte(w.rule)
	item := runtimes.Item{Data: w.data, Limits: api.Limits{}.WithDefaults()}
	script, err := jsonlogic.New().Load(ctx, rule, item.Limits)
	if err != nil {
		return nil, err
	}
	var decodedRule any
	if err := json.Unmarshal(rule, &decodedRule); err != nil {
		return nil, err
	}
	petri := func() ([]byte, error) {
		outcome := script.Run(ctx, &item)
		if outcome.Error != nil {
			return nil, outcome.Error
		}
		return outcome.Output, nil
	}
	checked := func() ([]byte, error) {
		if err := api.CheckInput(w.data, nil); err != nil {
			return nil, err
		}
		return petri()
	}
	raw := func() ([]byte, error) { return peer.ApplyRaw(rule, w.data) }
	decoded := func() ([]byte, error) {
		var data any
		if err := json.Unmarshal(w.data, &data); err != nil {
			return nil, err
		}
		result, err := peer.ApplyInterface(decodedRule, data)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
	return []contender{petri, checked, raw, decoded}, nil
}

// measure returns each contender's best round, once they all give one answer.
func (w workload) measure() ([]float64, error) {
	contenders, err := w.contenders()
	if err != nil {
		return nil, err
	}
	answers, best := make([]any, len(contenders)), make([]float64, len(contenders))
	for i, run := range contenders {
		output, err := run()
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(output, &answers[i]); err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(answers[i], answers[0]) {
			return nil, fmt.Errorf("contender %d answers %.200s, unlike the first", i, output)
		}
		best[i] = math.Inf(1)
	}
	for range rounds {
		for i, run := range contenders {
			best[i] = min(best[i], microsecondsEach(run))
		}
	}
	return best, nil
}

func microsecondsEach(run contender) float64 {
	started, runs := cpuTime(), 0
	for cpuTime()-started < roundTime {
		for range runs + 1 {
			_, _ = run() // measure has checked the answer
			runs++
		}
	}
	return float64(cpuTime()-started) / float64(runs) / float64(time.Microsecond)
}

// cpuTime is the whole process's, so it counts the garbage collector.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
