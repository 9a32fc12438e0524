package local

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/proxy"
	"github.com/petri-run/petri/runtimes"
)

// fetchingWorkersPerCore keeps the cores busy while some items wait on the network.
const fetchingWorkersPerCore = 8

// WithFetch lets the job's items fetch from these hosts, under a server's rules but with no audit.
func (j Job) WithFetch(hosts []string) Job {
	run, network, runID := j.Run, proxy.New(proxy.Config{}), rand.Text()
	j.Workers = fetchingWorkersPerCore * runtime.GOMAXPROCS(0)
	j.Run = func(ctx context.Context, item *runtimes.Item) api.Outcome {
		caller := proxy.Caller{ScriptHosts: hosts, TenantHosts: hosts, Item: fmt.Sprintf("%s/%d", runID, item.Index)}
		item.Fetch = func(ctx context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
			caller.Sequence++
			return network.Fetch(ctx, caller, request)
		}
		return run(ctx, item)
	}
	return j
}
