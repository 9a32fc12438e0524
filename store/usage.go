package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/petri-run/petri/api"
)

// UsageQuery selects the days, in UTC, that overlap From up to To. A zero field selects all.
type UsageQuery struct {
	From, To time.Time
	Script   string
}

// Usage adds up what a tenant has used.
func (s *Store) Usage(ctx context.Context, tenantID int64, q UsageQuery) (usage api.Usage, err error) {
	var c conditions
	c.add(`tenant_id = ?`, tenantID)
	c.addIf(!q.From.IsZero(), `day >= ?::date`, q.From.UTC())
	c.addIf(!q.To.IsZero(), `day <= ?::date`, q.To.Add(-time.Nanosecond).UTC())
	c.addIf(q.Script != "", `script = ?`, q.Script)
	var totalMicros int64
	usage.Days, err = query(ctx, s, func(row pgx.Row) (d api.UsageDay, err error) {
		var micros int64
		err = row.Scan(&d.Day, &d.Script, &d.Succeeded, &d.Failed, &micros)
		d.Items, d.CodeMS = d.Succeeded+d.Failed, float64(micros)/1000
		usage.Succeeded, usage.Failed, totalMicros = usage.Succeeded+d.Succeeded, usage.Failed+d.Failed, totalMicros+micros
		return d, err
	}, `
		select to_char(day, 'YYYY-MM-DD'), script, sum(succeeded)::bigint, sum(failed)::bigint, sum(code_us)::bigint
		from usage`+c.where()+`group by day, script order by day, script`, c.args...)
	usage.Items, usage.CodeMS = usage.Succeeded+usage.Failed, float64(totalMicros)/1000
	return usage, wrap("read usage", err)
}

// MonthCodeMS is what a tenant has used in this calendar month, as its quota counts it.
func (s *Store) MonthCodeMS(ctx context.Context, tenantID int64) (float64, error) {
	micros, err := scanValue[int64](s.pool.QueryRow(ctx, `select month_code_us($1)`, tenantID))
	return float64(micros) / 1000, wrap("read the month's usage", err)
}
