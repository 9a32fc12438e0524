package api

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
	UsageTotals
	Days []UsageDay `json:"days"`
}
