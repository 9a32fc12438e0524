// Package compare says how a candidate's outcomes differ from the stored ones.
package compare

import (
	"cmp"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
)

const (
	maxDifferences = 10
	listedPaths    = 20
	// maxPaths bounds the places that are counted, since data may choose an object's names.
	maxPaths = 10_000
)

// Report gathers a comparison, an item at a time.
type Report struct {
	comparison               api.Comparison
	codeMicros, storedMicros int64
	paths                    map[string]int
}

// NewReport starts the report on a script.
func NewReport(script string) *Report {
	return &Report{comparison: api.Comparison{Script: script}, paths: map[string]int{}}
}

// Add counts an item whose stored outcome is in batch.
func (r *Report) Add(batch string, stored *api.Envelope, candidate *api.Outcome) {
	c := &r.comparison
	c.Items++
	if candidate.Error != nil && candidate.Error.Retryable {
		c.Unfinished++
		return
	}
	r.codeMicros += wire.Microseconds(candidate.CodeMS)
	r.storedMicros += wire.Microseconds(stored.CodeMS)

	change := api.Change{Batch: batch, Index: stored.Index, ID: stored.ID, Version: stored.Version, StoredError: stored.Error, Error: candidate.Error}
	count := &c.Changed
	switch {
	case stored.Error != nil && candidate.Error != nil:
		change.Kind, count = api.ChangeStillFailing, &c.StillFailing
	case stored.Error != nil:
		change.Kind, count = api.ChangeMended, &c.Mended
	case candidate.Error != nil:
		change.Kind, count = api.ChangeBroken, &c.Broken
	default:
		change.Kind = api.ChangeChanged
		if r.describe(&change, stored.Output, candidate.Output); change.Differences == nil {
			c.Unchanged++
			return
		}
	}
	if *count++; *count <= api.MaxChanges {
		c.Changes = append(c.Changes, change)
	}
}

func (r *Report) describe(change *api.Change, before, after []byte) {
	counted := map[string]bool{}
	diff(before, after, func(at place, before, after []byte) {
		if len(change.Differences) < maxDifferences {
			change.Differences = append(change.Differences, api.Difference{Path: at.pointer(false), Before: excerpt(before), After: excerpt(after)})
		} else {
			change.More++
		}
		if path := at.pointer(true); !counted[path] && (len(r.paths) < maxPaths || r.paths[path] > 0) {
			counted[path] = true
			r.paths[path]++
		}
	})
}

// Comparison returns what has been gathered.
func (r *Report) Comparison() api.Comparison {
	c := r.comparison
	c.CodeMS, c.StoredCodeMS = float64(r.codeMicros)/1000, float64(r.storedMicros)/1000
	for path, items := range r.paths {
		c.Paths = append(c.Paths, api.ChangedPath{Path: path, Items: items})
	}
	slices.SortFunc(c.Paths, func(a, b api.ChangedPath) int { return cmp.Or(b.Items-a.Items, cmp.Compare(a.Path, b.Path)) })
	c.Paths = c.Paths[:min(len(c.Paths), listedPaths)]
	kinds := api.ChangeKinds()
	slices.SortStableFunc(c.Changes, func(a, b api.Change) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return c
}
