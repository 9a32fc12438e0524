package dispatcher

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// Release stores a set of versions under a name. Repeating it changes nothing.
func (d *Dispatcher) Release(ctx context.Context, tenant store.Tenant, name string, spec api.ReleaseSpec) (api.Release, error) {
	if err := api.CheckName(name); err != nil {
		return api.Release{}, refuse(Invalid, "%v", err)
	}
	if len(spec.Scripts) == 0 || len(spec.Scripts) > api.MaxReleaseScripts {
		return api.Release{}, refuse(Invalid, "scripts must give a version for each of 1 to %d names", api.MaxReleaseScripts)
	}
	for _, script := range slices.Sorted(maps.Keys(spec.Scripts)) {
		version := spec.Scripts[script]
		if version == 0 || !isVersion(version) {
			return api.Release{}, refuse(Unacceptable, "the version of %.140q is %d; versions count from 1", script, version)
		}
		_, err := d.findScript(ctx, tenant, scriptName{script, version})
		if errors.Is(err, store.ErrNotFound) {
			return api.Release{}, scriptNotFound(printable(script, api.MaxNameBytes), version)
		}
		if err != nil {
			return api.Release{}, err
		}
	}
	release, err := d.store.CreateRelease(ctx, tenant.ID, name, spec)
	if errors.Is(err, store.ErrExists) {
		return release, refuse(Conflict, "the release %q exists with other versions, and a release never changes", name)
	}
	return release, err
}

type releaseName struct {
	tenant int64
	name   string
}

// released finds the version of a script in a release, or else the item's error.
func (p *scriptPins) released(ctx context.Context, release, script string) (version int, refusal *api.Error, err error) {
	key := releaseName{p.tenant.ID, release}
	versions, known := p.d.releases.Get(key)
	if !known && !p.missingReleases[release] {
		stored, err := p.d.store.Release(ctx, p.tenant.ID, release)
		switch {
		case err == nil:
			versions = stored.Scripts
			p.d.releases.Add(key, versions)
		case !errors.Is(err, store.ErrNotFound):
			return 0, nil, err
		case p.missingReleases == nil:
			p.missingReleases = map[string]bool{release: true}
		case len(p.missingReleases) < maxRemembered:
			p.missingReleases[release] = true
		}
	}
	switch version = versions[script]; {
	case versions == nil:
		refusal = api.Errorf(api.CodeScriptNotFound, "there is no release named %q", release)
	case version == 0:
		refusal = api.Errorf(api.CodeScriptNotFound, "the release %q has no script named %.140q", release, script)
	}
	return version, refusal, nil
}
