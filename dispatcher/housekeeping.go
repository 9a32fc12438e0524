package dispatcher

import (
	"context"
	"time"
)

const (
	// staleUploadAfter is far longer than a live upload goes between writes.
	staleUploadAfter   = time.Hour
	retentionPage      = 100
	auditRetentionPage = 10_000
)

// keepHouseOnce refreshes the gauges, and deletes what is no longer wanted.
func (d *Dispatcher) keepHouseOnce(ctx context.Context) (more bool, err error) {
	d.metrics.setRuntimes(d.fleet.runtimes())
	backlogs, err := d.store.Backlogs(ctx)
	if err != nil {
		return false, err
	}
	d.metrics.setBacklogs(backlogs)
	if err := d.keepConsoleOnce(ctx); err != nil {
		return false, err
	}
	if err := d.store.DropStaleUploads(ctx, staleUploadAfter); err != nil || d.config.Retention == 0 {
		return false, err
	}
	fetches, err := d.store.DeleteFetches(ctx, d.config.Retention, auditRetentionPage)
	if err != nil {
		return false, err
	}
	deleted, err := d.store.DeleteFinished(ctx, d.config.Retention, retentionPage)
	d.metrics.expired.Add(float64(deleted))
	return deleted == retentionPage || fetches == auditRetentionPage, err
}
