package console_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

// walk follows Next to the end, and gathers what pattern finds on the way.
func (s session) walk(path, pattern string) (found []string) {
	for next := []string{path}; len(next) > 0; {
		page := s.page(next[0])
		found, next = append(found, find(page, pattern)...), find(page, `rel="next" href="([^"]*)"`)
	}
	return found
}

func TestPagesListEachItemAndBatchOnce(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	items := stack.Numbers(620)
	var all, failed, batches []string
	for i := range items {
		if all = append(all, fmt.Sprint(i)); i%5 == 0 {
			items[i], failed = stack.Item(`"fail"`), append(failed, fmt.Sprint(i))
		}
	}
	batches = append(batches, s.SubmitAndWait(items...).ID)
	me := s.signInWith(s.Caller.Tenant.Secret)
	const index = `<td class="number"><a href="[^"]*/(\d+)"`
	require.Equal(t, all, me.walk("/batches/"+batches[0], index))
	require.Equal(t, failed, me.walk("/batches/"+batches[0]+"?failed=true", index))

	s.Run(stack.Item("1"))
	for range 60 {
		batches = slices.Insert(batches, 0, s.Submit().ID)
	}
	const batch = `<a class="mono" href="/batches/([^"]*)"`
	require.Equal(t, batches, me.walk("/batches", batch))
	require.Len(t, me.walk("/batches?all=true", batch), len(batches)+1)
}

func TestVeryManyCausesAreCountedOnceOverSeveralPages(t *testing.T) {
	s := startSite(t)
	s.exec(`
		insert into failures (tenant_id, batch_id, original_batch, block, indexes, script, version, code, message, failed_at)
		select $1, batch, batch, n / 1024, array[n], 'echo', 1, 'script_error', 'cause ' || n, now() - n / 100 * interval '1 ms'
		from generate_series(1, 30000) n, gen_random_uuid() batch`, s.Caller.Tenant.ID)
	counts := s.signInWith(s.Caller.Tenant.Secret).walk("/failures", `<strong>([\d,]+) open failures`)
	require.Equal(t, []string{"25,099", "4,901"}, counts)
}

func TestTheOverviewAddsUpAllDispatchers(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	other := s.Stack.Dispatcher(dispatcher.Config{})
	other.AwaitExecutors(1)
	for range 10 {
		s.SubmitAndWait(stack.Item("1"), stack.Item("2"), stack.Item(`"fail"`))
		s.Run(stack.Item("3"))
	}
	other.Stop()
	s.Await("the activity to be stored", func() bool {
		steps, err := s.Store.Activity(t.Context(), s.Caller.Tenant.ID, store.LastMonth)
		require.NoError(t, err)
		var sum store.Tally
		for _, step := range steps {
			sum.Add(&step.Tally)
		}
		return sum.Succeeded == 30 && sum.Failed == 10 && sum.Latencies.Quantile(0.5) > 0
	})
	me := s.signInWith(s.Caller.Tenant.Secret)
	for _, period := range []string{"hour", "day", "week", "month"} {
		page := me.page("/?period=" + period)
		require.Equal(t, []string{"40", "25%", "0", "1"}, find(page, `</dt><dd>([^<]*)`))
		require.NotContains(t, page, "Nothing in this period")
	}
}

func TestHugeItemsAndScriptsMakeSmallPages(t *testing.T) {
	s := startSite(t)
	s.Push("echo", stack.Echo())
	s.Push("long", javaScript(strings.Repeat("\n", 500_000)))
	s.Push("long", javaScript(strings.Repeat(";\n", 200_000)))
	numbers := "[" + strings.Repeat("1,2,", 300_000) + "9]"
	deep := strings.Repeat("[", 500) + strings.Repeat(`"",`, 20_000) + "0" + strings.Repeat("]", 500)
	batch := s.SubmitAndWait(append(slices.Repeat([]api.Item{stack.Item(numbers)}, 5), stack.Item(deep))...).ID
	me := s.signInWith(s.Caller.Tenant.Secret)
	for _, path := range []string{"/batches/ID", "/batches/ID/items/0", "/batches/ID/items/5", "/scripts/long", "/scripts/long?against=1"} {
		require.Less(t, len(me.page(strings.Replace(path, "ID", batch, 1))), 500_000, path)
	}
	require.Contains(t, me.page("/batches/"+batch+"/items/0"), "600,001 values, 1 to 9")
	require.Equal(t, 2, strings.Count(me.page("/batches/"+batch+"/items/0/json"), numbers))
	require.Len(t, me.walk("/batches/"+batch, `<td class="number"><a href="([^"]*)"`), 6)
}
