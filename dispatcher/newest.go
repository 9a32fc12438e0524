package dispatcher

import (
	"context"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// NewestFailures is [Dispatcher.Failures] in bounded time. If more than so many
// stored rows match, it raises the filter's From. It returns the filter that it used.
func (d *Dispatcher) NewestFailures(ctx context.Context, tenant store.Tenant, filter api.FailureFilter, rows, limit int) (api.FailureList, api.FailureFilter, error) {
	if err := d.checkFilter(ctx, tenant, &filter); err != nil {
		return api.FailureList{}, filter, err
	}
	horizon, err := d.store.FailureHorizon(ctx, tenant.ID, filter, rows)
	if err != nil {
		return api.FailureList{}, filter, err
	}
	if !horizon.IsZero() {
		filter.From = horizon
	}
	list, err := d.store.FailureGroups(ctx, tenant.ID, filter, limit)
	return list, filter, err
}
