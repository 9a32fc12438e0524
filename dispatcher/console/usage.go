package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/console/plot"
	"github.com/petri-run/petri/store"
)

const (
	defaultUsageDays = 30
	// plottedScripts is how many colours the style sheet has. The other scripts share one.
	plottedScripts = 6
)

var usageDays = []int64{7, defaultUsageDays, 90}

type usagePage struct {
	api.UsageTotals
	Periods  []choice
	Days     int64
	Month    float64
	Quota    float64
	Plots    []plot.Plot
	Scripts  []scriptUsage
	Unlisted int
}

type scriptUsage struct {
	Name, Colour string
	api.UsageTotals
	// Share is the percentage of the code time.
	Share, PerItemMS float64
}

func totalsByScript(usage api.Usage) map[string]api.UsageTotals {
	totals := map[string]api.UsageTotals{}
	for _, day := range usage.Days {
		t := totals[day.Script]
		totals[day.Script] = api.UsageTotals{CodeMS: t.CodeMS + day.CodeMS, Items: t.Items + day.Items, Failed: t.Failed + day.Failed}
	}
	return totals
}

func (c *console) showUsage(v *visit) error {
	p := usagePage{Days: defaultUsageDays, Quota: float64(v.access.MonthlyCodeMS)}
	if days, err := v.number("days"); err == nil && slices.Contains(usageDays, days) {
		p.Days = days
	}
	for _, days := range usageDays {
		p.Periods = append(p.Periods, choice{counted(days, "day"), link("/usage", "days", days), days == p.Days})
	}
	first := time.Now().UTC().AddDate(0, 0, 1-int(p.Days))
	usage, err := c.store.Usage(v.Context(), v.access.ID, store.UsageQuery{From: first})
	if err != nil {
		return err
	}
	if p.Month, err = c.store.MonthCodeMS(v.Context(), v.access.ID); err != nil {
		return err
	}
	p.UsageTotals = usage.UsageTotals
	p.rank(totalsByScript(usage))

	codeTime := p.byDay(usage, first, func(t api.UsageTotals) float64 { return t.CodeMS })
	codeTime.Title, codeTime.Format, codeTime.Units = "Code time", millis, timeUnits
	items := p.byDay(usage, first, func(t api.UsageTotals) float64 { return float64(t.Items) })
	items.Title, items.Format, items.Whole = "Items", plot.Compact, true
	p.Plots = []plot.Plot{codeTime.Bars(), items.Bars()}
	return v.show("usage", "Usage", p)
}

// rank lists the scripts, the costliest first.
func (p *usagePage) rank(totals map[string]api.UsageTotals) {
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(totals[b].CodeMS, totals[a].CodeMS), cmp.Compare(a, b))
	})
	p.Unlisted = max(0, len(names)-listedScripts)
	for i, name := range names[:len(names)-p.Unlisted] {
		t := totals[name]
		row := scriptUsage{name, "rest", t, 100 * t.CodeMS / cmp.Or(p.CodeMS, 1), t.CodeMS / float64(max(t.Items, 1))}
		if i < plottedScripts && name != "" {
			row.Colour = fmt.Sprint("c", i+1)
		}
		p.Scripts = append(p.Scripts, row)
	}
}

func (p *usagePage) byDay(usage api.Usage, first time.Time, value func(api.UsageTotals) float64) plot.Spec {
	spec, steps := plot.Spec{Caption: "by day, in UTC"}, map[string]int{}
	for i := range int(p.Days) {
		day := first.AddDate(0, 0, i)
		spec.Steps, steps[day.Format(time.DateOnly)] = append(spec.Steps, day.Format("Jan 2")), i
	}
	values := map[string][]float64{}
	for _, script := range p.Scripts {
		if script.Colour != "rest" {
			values[script.Name] = make([]float64, p.Days)
			spec.Series = append(spec.Series, plot.Series{Name: script.Name, Colour: script.Colour, Values: values[script.Name]})
		}
	}
	rest := make([]float64, p.Days)
	if len(spec.Series) < len(p.Scripts) {
		spec.Series = append(spec.Series, plot.Series{Name: "others", Colour: "rest", Values: rest})
	}
	for _, day := range usage.Days {
		into, plotted := values[day.Script]
		if !plotted {
			into = rest
		}
		if step, shown := steps[day.Day]; shown {
			into[step] += value(day.UsageTotals)
		}
	}
	return spec
}
