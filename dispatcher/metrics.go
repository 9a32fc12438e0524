package dispatcher

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

type metrics struct {
	accepted, outcomes, codeSeconds, throttles, fetches             *prometheus.CounterVec
	refusedReports, repeatedReports, republished, rebuilds, expired prometheus.Counter
	itemSeconds, batchSeconds                                       *prometheus.HistogramVec
	backlog, backlogAge, slots                                      *prometheus.GaugeVec
	executors                                                       prometheus.Gauge
	// withBacklog has the tenants and lanes whose gauges are not zero.
	withBacklog map[[2]string]bool
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	histograms := func(name, help string, least float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 4, 12)}, labels)
	}
	return &metrics{
		accepted:        counters("petri_items_accepted_total", "Items accepted.", "tenant", "lane"),
		outcomes:        counters("petri_outcomes_total", "Outcomes stored, by error code or ok.", "tenant", "code"),
		codeSeconds:     counters("petri_code_seconds_total", "CPU time billed.", "tenant"),
		throttles:       counters("petri_throttles_total", "Submits refused because the backlog was full.", "tenant", "lane"),
		fetches:         counters("petri_fetches_total", "Scripts' requests and their redirects, allowed or denied.", "tenant", "verdict"),
		refusedReports:  counter("petri_reports_refused_total", "Executors' reports that were malformed."),
		repeatedReports: counter("petri_reports_repeated_total", "Executors' reports of tasks that had already ended."),
		republished:     counter("petri_tasks_republished_total", "Overdue tasks that were published again."),
		rebuilds:        counter("petri_stream_rebuilds_total", "Times that the stream stopped delivering and was made anew."),
		expired:         counter("petri_batches_expired_total", "Batches that retention deleted."),
		itemSeconds:     histograms("petri_item_duration_seconds", "CPU time of items that ran.", 16e-6, "language"),
		batchSeconds:    histograms("petri_batch_duration_seconds", "Time from a batch's submit to its last outcome.", 1e-3, "lane"),
		backlog:         gauges("petri_backlog_items", "Items without an outcome.", "tenant", "lane"),
		backlogAge:      gauges("petri_backlog_age_seconds", "Age of the oldest unfinished batch.", "tenant", "lane"),
		slots:           gauges("petri_slots", "Bulk slots of the live executors that have a language.", "language"),
		executors:       factory.NewGauge(prometheus.GaugeOpts{Name: "petri_executors", Help: "Live executors."}),
	}
}

func (m *metrics) observe(task *store.Task, outcomes []api.Outcome, finished bool) {
	var total float64
	var durations prometheus.Observer
	counts := map[api.Code]int{}
	for i := range outcomes {
		o, code := &outcomes[i], api.Code("ok")
		if o.Error != nil {
			code = o.Error.Code
		}
		if counts[code]++; o.CodeMS > 0 {
			if durations == nil {
				durations = m.itemSeconds.WithLabelValues(string(task.Language))
			}
			durations.Observe(o.CodeMS / 1000)
			total += o.CodeMS / 1000
		}
	}
	for code, count := range counts {
		m.outcomes.WithLabelValues(task.Tenant, string(code)).Add(float64(count))
	}
	m.codeSeconds.WithLabelValues(task.Tenant).Add(total)
	if finished {
		submitted := time.Unix(task.Batch.Time().UnixTime())
		m.batchSeconds.WithLabelValues(string(task.Lane)).Observe(time.Since(submitted).Seconds())
	}
}

func (m *metrics) setBacklogs(backlogs []store.Backlog) {
	emptied := m.withBacklog
	m.withBacklog = map[[2]string]bool{}
	for _, b := range backlogs {
		labels := [2]string{b.Tenant, string(b.Lane)}
		m.backlog.WithLabelValues(labels[:]...).Set(float64(b.Items))
		m.backlogAge.WithLabelValues(labels[:]...).Set(b.Age.Seconds())
		m.withBacklog[labels] = true
		delete(emptied, labels)
	}
	for labels := range emptied {
		m.backlog.WithLabelValues(labels[:]...).Set(0)
		m.backlogAge.WithLabelValues(labels[:]...).Set(0)
	}
}

func (m *metrics) setRuntimes(list api.RuntimeList) {
	m.executors.Set(float64(list.Executors))
	slots := map[api.Language]int{}
	for _, runtime := range list.Runtimes {
		slots[runtime.Language] = runtime.Slots
	}
	for _, language := range api.Languages() {
		m.slots.WithLabelValues(string(language)).Set(float64(slots[language]))
	}
}
