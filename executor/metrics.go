package executor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	tasks             *prometheus.GaugeVec
	isolated, crashes prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		tasks:    factory.NewGaugeVec(prometheus.GaugeOpts{Name: "petri_executor_tasks", Help: "Tasks that are running or waiting on a fetch."}, []string{"lane"}),
		isolated: factory.NewCounter(prometheus.CounterOpts{Name: "petri_executor_isolated_tasks_total", Help: "Tasks run in a child because an executor was lost with them."}),
		crashes:  factory.NewCounter(prometheus.CounterOpts{Name: "petri_executor_crashes_total", Help: "Times that an item killed the process that ran it."}),
	}
}
