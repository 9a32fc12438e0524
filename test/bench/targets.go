package main

import "slices"

// A target is one row of the report. To add one, add it here.
type target struct {
	name    string
	goal    goal
	measure measure
}

var targets = slices.Concat([]target{
	{"run/sum.js", atLeast(12, "x"), cheaper("sum.js", v8Context)},
	{"run/order.js", atLeast(4, "x"), cheaper("order.js", v8Context)},
	{"run/trace.js", atLeast(4, "x"), cheaper("trace.js", v8Context)},
	{"run/review.js", atLeast(2, "x"), cheaper("review.js", v8Context)},
	{"run/route.js", atLeast(2, "x"), cheaper("route.js", v8Context)},
	{"run/sensor.js", atLeast(2, "x"), cheaper("sensor.js", v8Context)},
	{"run/trip.js", atLeast(2, "x"), cheaper("trip.js", v8Context)},
	{"run/ledger.js", atLeast(2, "x"), cheaper("ledger.js", v8Context)},
	{"run/loop.js", atLeast(0.25, "x"), cheaper("loop.js", v8Context)},

	{"run/sum.json", atLeast(5, "x"), cheaper("sum.json", goJSONLogic)},
	{"run/order.json", atLeast(5, "x"), cheaper("order.json", goJSONLogic)},
	{"run/review.json", atLeast(5, "x"), cheaper("review.json", goJSONLogic)},
	{"run/trip.json", atLeast(5, "x"), cheaper("trip.json", goJSONLogic)},
	{"run/ledger.json", atLeast(5, "x"), cheaper("ledger.json", goJSONLogic)},
	{"run/sum.c", atLeast(1, "x"), cheaper("sum.c", sumInJavaScript)},
	{"run/sum.ts", noGoal("x"), cheaper("sum.ts", sumInJavaScript)},

	{"run/sum.py", atLeast(8, "x"), cheaper("sum.py", pythonFork)},
	{"run/order.py", atLeast(4, "x"), cheaper("order.py", pythonFork)},
	{"run/trace.py", atLeast(2, "x"), cheaper("trace.py", pythonFork)},
	{"run/review.py", atLeast(2, "x"), cheaper("review.py", pythonFork)},
	{"run/route.py", atLeast(3, "x"), cheaper("route.py", pythonFork)},
	{"run/sensor.py", atLeast(3, "x"), cheaper("sensor.py", pythonFork)},
	{"run/trip.py", atLeast(2, "x"), cheaper("trip.py", pythonFork)},
	{"run/ledger.py", atLeast(2, "x"), cheaper("ledger.py", pythonFork)},
	{"run/order-classes.py", atLeast(2, "x"), cheaper("order-classes.py", pythonFork)},
	{"run/order-pandas.py", noGoal("x"), cheaper("order-pandas.py", pythonFork)},
	{"run/sensor-scipy.py", noGoal("x"), cheaper("sensor-scipy.py", pythonFork)},

	{"run/sum.R", atLeast(12, "x"), cheaper("sum.R", rFork)},
	{"run/trace.R", atLeast(3, "x"), cheaper("trace.R", rFork)},
	{"run/review.R", atLeast(4, "x"), cheaper("review.R", rFork)},
	{"run/route.R", atLeast(4, "x"), cheaper("route.R", rFork)},
	{"run/sensor.R", atLeast(4, "x"), cheaper("sensor.R", rFork)},
	{"run/trip.R", atLeast(4, "x"), cheaper("trip.R", rFork)},
	{"run/order-lm.R", atLeast(4, "x"), cheaper("order-lm.R", rFork)},
	{"run/ledger.R", atLeast(2, "x"), cheaper("ledger.R", rFork)},

	{"run/one-item", atMost(100, " ms"), oneItem("sum.js")},
	{"run/million-memory", atMost(200, " MB"), runMemory("sum.js", 1_000_000)},
	{"run/two-cores", atLeast(1.7, "x"), twoCores("order.js", 30_000)},

	{"submit/sum.js", atLeast(40_000, " items/s"), submitRate("sum.js", 200_000)},
	{"submit/order.js", atLeast(0.6, "x"), submitAgainstRun("order.js", 50_000)},
	{"submit/million-memory", atMost(300, " MB"), dispatcherMemory("sum.js", 1_000_000)},
	{"await/median", atMost(2, " ms"), awaitedMedian},
	{"await/p99-in-flood", atMost(25, "x"), awaitedInFlood},
	{"tenants/overhead", atMost(5, "%"), tenancyShare("sum.js", 500)},
	{"tenants/signed-batch", atMost(10, " ms"), signedBatch("order.js", 25)},
}, historyTargets(), consoleTargets())
