package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// maxRemembered bounds the names of missing scripts that one submit remembers.
const maxRemembered = 10_000

// scriptPins gives all of a batch's items that ask for the latest version the
// same one, even if a push comes in between.
type scriptPins struct {
	d               *Dispatcher
	tenant          store.Tenant
	byName          map[scriptName]*pinnedScript
	byID            map[int64]*pinnedScript
	missingReleases map[string]bool
}

type scriptName struct {
	name    string
	version int
}

type pinnedScript struct {
	store.Script
	// limits are the script's, under the tenant's ceilings.
	limits api.Limits
	// items counts those that the batch has for it.
	items int64
}

func (s *pinnedScript) ref() api.ScriptRef {
	return api.ScriptRef{Name: s.Name, Version: s.Version, Digest: s.Digest}
}

// pin returns nil if there is no such script.
func (p *scriptPins) pin(ctx context.Context, name string, version int) (*pinnedScript, error) {
	key := scriptName{name, version}
	if script, known := p.byName[key]; known {
		return script, nil
	}
	if p.byName == nil {
		p.byName, p.byID = map[scriptName]*pinnedScript{}, map[int64]*pinnedScript{}
	}
	stored, err := p.d.findScript(ctx, p.tenant, key)
	if errors.Is(err, store.ErrNotFound) {
		if len(p.byName) < maxRemembered && len(name) <= api.MaxNameBytes {
			p.byName[key] = nil
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	script := &pinnedScript{Script: stored, limits: underCeilings(stored.Limits, p.tenant.Ceilings)}
	p.byName[key], p.byID[script.ID] = script, script
	return script, nil
}

// scriptLookup is a question whose answer cannot change.
type scriptLookup struct {
	tenant, changes int64
	scriptName
}

// findScript spares most single runs a round trip.
func (d *Dispatcher) findScript(ctx context.Context, tenant store.Tenant, name scriptName) (store.Script, error) {
	lookup := scriptLookup{tenant.ID, tenant.ScriptChanges, name}
	if script, ok := d.scripts.Get(lookup); ok {
		return script, nil
	}
	script, err := d.store.Script(ctx, tenant.ID, name.name, name.version)
	if err == nil {
		d.scripts.Add(lookup, script)
	}
	return script, err
}

func (p *scriptPins) ids() []int64 { return slices.Collect(maps.Keys(p.byID)) }

func (p *scriptPins) refs() (refs []api.ScriptRef) {
	for _, script := range p.byID {
		refs = append(refs, script.ref())
	}
	slices.SortFunc(refs, func(a, b api.ScriptRef) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return refs
}

// underCeilings fills in the defaults, and lowers whatever is above a ceiling.
func underCeilings(limits, ceilings api.Limits) api.Limits {
	// Time goes first, since the default fuel follows from it.
	limits.TimeoutMS = min(limits.WithDefaults().TimeoutMS, ceilings.TimeoutMS)
	limits = limits.WithDefaults()
	limits.Fuel = min(limits.Fuel, ceilings.Fuel)
	limits.MemoryBytes = min(limits.MemoryBytes, ceilings.MemoryBytes)
	limits.OutputBytes = min(limits.OutputBytes, ceilings.OutputBytes)
	return limits
}

// scriptKey names a loaded script in executors' caches. Tenants never share
// one, so that none can tell from its speed what another has pushed.
func scriptKey(tenantID int64, language api.Language, digest string, l api.Limits) string {
	return fmt.Sprintf("%d/%s/%s/%d/%d/%d/%d", tenantID, language, digest, l.TimeoutMS, l.Fuel, l.MemoryBytes, l.OutputBytes)
}
