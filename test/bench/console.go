package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

// What is stored while the console is timed: ten million items in all.
const (
	largeBatches, largeItems = 9, 1_000_000
	smallBatches, smallItems = 1_990, 500
	singleItems, fetches     = 4_000, 1_000
	pageLoads                = 10
)

// ledgerRule fails two items in a hundred: one for a common cause, one for a cause of its own.
const ledgerRule = `{"if": [
  {"===": [{"%": [{"var": "n"}, 100]}, 7]}, {"throw": "the account is closed"},
  {"===": [{"%": [{"var": "n"}, 100]}, 8]}, {"throw": {"cat": ["there is no account ", {"var": "n"}]}},
  [{"var": "n"}, {"*": [{"var": "n"}, 2]}, 3]
]}`

// ledger is the stored items, which the first of the console's rows submits.
var ledger struct {
	batch string
	err   error
}

// consoleTargets times each page. BATCH stands for a batch of a million items.
func consoleTargets() (rows []target) {
	for _, page := range [][2]string{
		{"overview", "/ /?period=day /?period=week /?period=month"},
		{"batches", "/batches /batches?all=true /batches?before=BATCH"},
		{"batch", "/batches/BATCH /batches/BATCH?from=999950 /batches/BATCH?failed=true&from=500000"},
		{"item", "/batches/BATCH/items/7 /batches/BATCH/items/999999"},
		{"failures", "/failures /failures?script=ledger /failures?code=timeout /failures?batch=BATCH"},
		{"scripts", "/scripts /scripts/ledger /scripts/ledger?against=1 /scripts/ledger/edit"},
		{"usage", "/usage /usage?days=90"},
		{"audit", "/audit /audit?denied=true"},
	} {
		rows = append(rows, target{"console/" + page[0], atMost(200, " ms"), slowestLoad(strings.Fields(page[1]))})
	}
	return append(rows, target{"console/compare", noGoal(" ms"), compareTime})
}

func (b *bench) fillLedger(ctx context.Context) error {
	if ledger.batch == "" && ledger.err == nil {
		ledger.batch, ledger.err = b.submitLedger(ctx)
	}
	return ledger.err
}

func (b *bench) submitLedger(ctx context.Context) (large string, err error) {
	if err := b.startServer(ctx); err != nil {
		return "", err
	}
	petri := b.server.Client
	for _, source := range []string{"null", ledgerRule} {
		if _, err := petri.Push(ctx, "ledger", api.ScriptSpec{Language: api.JSONLogic, Source: source}); err != nil {
			return "", err
		}
	}
	items, err := b.writeLedgerItems()
	if err != nil {
		return "", err
	}
	for range largeBatches {
		var id strings.Builder
		if _, err := execute(ctx, &id, b.petri, "submit", "--data-dir", b.server.DataDir, "ledger", items); err != nil {
			return "", err
		}
		large = strings.TrimSpace(id.String())
		last := client.ResultOptions{Follow: true, From: largeItems - 1}
		if err := petri.ResultLines(ctx, large, last, func([]byte) error { return nil }); err != nil {
			return "", err
		}
	}
	return large, b.submitSmallWork(ctx)
}

func ledgerData(n int) []byte { return fmt.Appendf(nil, `{"n":%d}`, n) }

func (b *bench) writeLedgerItems() (string, error) {
	file, err := os.Create(filepath.Join(b.scratch, "ledger.jsonl"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewWriter(file)
	for n := range largeItems {
		fmt.Fprintf(lines, "%s\n", ledgerData(n))
	}
	return file.Name(), lines.Flush()
}

func (b *bench) submitSmallWork(ctx context.Context) error {
	petri := b.server.Client
	for batch := range smallBatches {
		request := api.BatchRequest{}
		for n := range smallItems {
			request.Items = append(request.Items, api.Item{Script: "ledger", Data: ledgerData(batch*smallItems + n)})
		}
		if _, err := petri.Submit(ctx, request); err != nil {
			return err
		}
	}
	for n := range singleItems {
		if _, err := petri.Run(ctx, api.Item{Script: "ledger", Data: ledgerData(n)}); err != nil {
			return err
		}
	}
	// These are denied, and so fill the audit without leaving the process.
	source := fmt.Sprintf("await fetch(%q)", b.server.URL+"/healthz")
	if _, err := petri.Push(ctx, "caller", api.ScriptSpec{Language: api.JavaScript, Source: source}); err != nil {
		return err
	}
	calls := slices.Repeat([]api.Item{{Script: "caller", Data: []byte("0")}}, fetches)
	_, err := petri.Submit(ctx, api.BatchRequest{Items: calls, BatchOptions: api.BatchOptions{Wait: true}})
	return err
}

func slowestLoad(paths []string) measure {
	return func(ctx context.Context, b *bench) (float64, string, error) {
		if err := b.fillLedger(ctx); err != nil {
			return 0, "", err
		}
		browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		browser.Jar, _ = cookiejar.New(nil) // it has no way to fail
		signedIn, err := browser.PostForm(b.server.URL+"/sign-in", url.Values{"key": {b.server.Key}})
		if err != nil {
			return 0, "", err
		}
		signedIn.Body.Close()
		var times []time.Duration
		for _, path := range slices.Repeat(paths, pageLoads) {
			started := time.Now()
			if err := load(browser, b.server.URL+strings.ReplaceAll(path, "BATCH", ledger.batch)); err != nil {
				return 0, "", err
			}
			times = append(times, time.Since(started))
		}
		detail := fmt.Sprintf("the slowest of %d loads with 10 million items stored; median %s ms", len(times), number(milliseconds(percentile(times, 0.5))))
		return milliseconds(slices.Max(times)), detail, nil
	}
}

func load(browser *http.Client, address string) error {
	response, err := browser.Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", address, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func compareTime(ctx context.Context, b *bench) (float64, string, error) {
	if err := b.fillLedger(ctx); err != nil {
		return 0, "", err
	}
	started := time.Now()
	candidate := api.ScriptSpec{Language: api.JSONLogic, Source: `[{"var": "n"}, 0, 3]`}
	c, err := b.server.Client.Compare(ctx, "ledger", api.CompareRequest{ScriptSpec: candidate, Items: api.MaxCompareItems})
	return milliseconds(time.Since(started)), fmt.Sprintf("%d items, %d of them single runs; %d changed", c.Items, singleItems, c.Changed), err
}
