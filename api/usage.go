package api

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// UsageTotals is what a set of items has used.
type UsageTotals struct {
	// CodeMS is the sum of the envelopes' code_ms.
	CodeMS    float64 `json:"automation.code_ms"`
	Items     int64   `json:"items"`
	Succeeded int64   `json:"succeeded"`
	Failed    int64   `json:"failed"`
}

// UsageDay is what one script used on one day.
type UsageDay struct {
	// Day is a date in UTC, as YYYY-MM-DD.
	Day    string `json:"day"`
	Script string `json:"script"`
	UsageTotals
}

// Usage is a tenant's totals and their parts, by day and then by script.
type Usage struct {
	Tenant string `json:"tenant"`
	UsageTotals
	Days []UsageDay `json:"days"`
}

// WriteUsageCSV writes a heading, and a row for each tenant, day and script.
func WriteUsageCSV(w io.Writer, tenants ...Usage) error {
	rows := [][]string{{"tenant", "day", "script", "items", "succeeded", "failed", "automation.code_ms"}}
	for _, usage := range tenants {
		for _, d := range usage.Days {
			rows = append(rows, []string{
				spreadsheetText(usage.Tenant), spreadsheetText(d.Day), spreadsheetText(d.Script), strconv.FormatInt(d.Items, 10),
				strconv.FormatInt(d.Succeeded, 10), strconv.FormatInt(d.Failed, 10), strconv.FormatFloat(d.CodeMS, 'f', 3, 64),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// spreadsheetText keeps a cell from being taken for a formula. No valid name
// starts as one, but a client writes whatever its server sent.
func spreadsheetText(text string) string {
	if strings.IndexAny(text, "=+-@ \t\r\n") == 0 {
		return "'" + text
	}
	return text
}
