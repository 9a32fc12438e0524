package console

import (
	"math"
	"slices"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/console/plot"
	"github.com/petri-run/petri/store"
)

type period struct {
	store.Period
	name, label, step, layout string
}

var periods = []period{
	{store.LastHour, "", "Hour", "minute", "15:04"},
	{store.LastDay, "day", "Day", "15 minutes", "15:04"},
	{store.LastWeek, "week", "Week", "2 hours", "Mon 15:04"},
	{store.LastMonth, "month", "Month", "8 hours", "Jan 2 15:04"},
}

// timeUnits are those that millis counts in.
var timeUnits = []float64{1e3, 60e3, 3600e3}

type overview struct {
	Periods       []choice
	Items, Failed int64
	Backlog       int64
	BacklogAge    time.Duration
	Plots         []plot.Plot
	Runtimes      api.RuntimeList
	Batches       []api.Batch
	// New says that the tenant has never had a batch.
	New bool
}

func (c *console) showOverview(v *visit) error {
	ctx, tenant := v.Context(), v.access.Tenant
	chosen := periods[max(0, slices.IndexFunc(periods, func(p period) bool { return p.name == v.Form.Get("period") }))]
	o := overview{Runtimes: c.dispatcher.Runtimes()}
	for _, p := range periods {
		o.Periods = append(o.Periods, choice{p.label, link("/", "period", p.name), p == chosen})
	}
	activity, err := c.dispatcher.Activity(ctx, tenant, chosen.Period)
	if err != nil {
		return err
	}
	o.plot(chosen, activity)
	if o.Backlog, o.BacklogAge, err = c.store.TenantBacklog(ctx, tenant.ID); err != nil {
		return err
	}
	if o.Batches, err = c.store.Batches(ctx, tenant.ID, store.BatchQuery{Limit: 5}); err != nil {
		return err
	}
	o.New = len(o.Batches) == 0 && o.Items == 0
	return v.show("overview", "Overview", o)
}

func (o *overview) plot(p period, activity []store.Activity) {
	steps := make([]string, p.Length/p.Step)
	first := time.Now().UTC().Truncate(p.Step).Add(p.Step - p.Length)
	for i := range steps {
		steps[i] = first.Add(time.Duration(i) * p.Step).Format(p.layout)
	}
	all := make([]store.Tally, len(steps))
	lanes := map[api.Lane][]store.Tally{api.LaneBulk: slices.Clone(all), api.LaneInteractive: slices.Clone(all)}
	for _, a := range activity {
		if i := int(a.Start.Sub(first) / p.Step); i >= 0 && i < len(steps) {
			all[i].Add(&a.Tally)
			lanes[a.Lane][i].Add(&a.Tally)
			o.Items, o.Failed = o.Items+a.Succeeded+a.Failed, o.Failed+a.Failed
		}
	}
	latency := func(title string, lane api.Lane) plot.Plot {
		return plot.Spec{Title: title, Caption: "from submit to outcome", Steps: steps, Format: millis, Units: timeUnits, Series: []plot.Series{
			series("99th percentile", "c2", lanes[lane], quantile(0.99)), series("median", "c1", lanes[lane], quantile(0.5)),
		}}.Lines()
	}
	o.Plots = []plot.Plot{
		plot.Spec{Title: "Throughput", Caption: "items per " + p.step, Steps: steps, Format: plot.Compact, Whole: true, Series: []plot.Series{
			series("succeeded", "c1", all, func(t *store.Tally) float64 { return float64(t.Succeeded) }),
			series("failed", "bad", all, func(t *store.Tally) float64 { return float64(t.Failed) }),
		}}.Bars(),
		plot.Spec{Title: "Failure rate", Caption: "share of items", Steps: steps, Whole: true, Units: []float64{25},
			Format: func(rate float64) string { return plot.Number(rate) + "%" },
			Series: []plot.Series{
				series("failed", "bad", all, func(t *store.Tally) float64 { return 100 * float64(t.Failed) / float64(t.Succeeded+t.Failed) }),
			}}.Lines(),
		latency("Latency in batches", api.LaneBulk),
		latency("Latency of single runs", api.LaneInteractive),
	}
}

func series(name, colour string, tallies []store.Tally, value func(*store.Tally) float64) plot.Series {
	s := plot.Series{Name: name, Colour: colour}
	for i := range tallies {
		s.Values = append(s.Values, value(&tallies[i]))
	}
	return s
}

func quantile(q float64) func(*store.Tally) float64 {
	return func(t *store.Tally) float64 {
		if t.Succeeded+t.Failed == 0 {
			return math.NaN()
		}
		return t.Latencies.Quantile(q).Seconds() * 1000
	}
}
