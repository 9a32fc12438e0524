package dispatcher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/stack"
)

func TestABatchOfItemsKnownToBeSlowStartsOnEverySlot(t *testing.T) {
	s, c, fake := startWithFake(t)
	newFake(t, s, api.JSONLogic)
	s.Await("two executors", func() bool { return stack.Get[api.RuntimeList](c, "/v1/runtimes").Executors == 2 })
	// tasksOf runs a batch, says that each item took codeMS, and returns the sizes of its tasks.
	tasksOf := func(count int, codeMS float64) (sizes []int) {
		batch := c.Submit(stack.Numbers(count)...)
		for count > 0 {
			task, inputs := fake.pull()
			report := echoed(task, inputs)
			for i := range report.Outcomes {
				report.Outcomes[i].CodeMS = codeMS
			}
			fake.report(report)
			sizes, count = append(sizes, len(inputs)), count-len(inputs)
		}
		c.RequireNumbers(batch)
		return sizes
	}
	assert.Equal(t, []int{22}, tasksOf(22, 4), "nothing is known of the script")
	assert.Equal(t, []int{6, 6, 6, 4}, tasksOf(22, 0.01))
	assert.Equal(t, []int{22}, tasksOf(22, 0.01), "its items have become quick")
}
