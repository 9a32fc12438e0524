package dispatcher

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// checkTimeout leaves room for a runtime's first compilation on a busy machine.
const checkTimeout = 10 * time.Minute

// Push stores a new version of a script, if an executor can compile it.
func (d *Dispatcher) Push(ctx context.Context, tenant store.Tenant, name string, spec api.ScriptSpec) (api.Script, error) {
	script, code, err := d.checkScript(ctx, tenant, name, spec)
	if err != nil {
		return api.Script{}, err
	}
	stored, err := d.store.PushScript(ctx, tenant.ID, script, code)
	if err == nil {
		d.log.Info().Str("tenant", tenant.Name).Str("script", name).Int("version", stored.Version).Msg("pushed a script")
	}
	return stored.Script, err
}

// checkScript returns a script that is fit to store, and its source.
func (d *Dispatcher) checkScript(ctx context.Context, tenant store.Tenant, name string, spec api.ScriptSpec) (api.Script, []byte, error) {
	if err := api.CheckName(name); err != nil {
		return api.Script{}, nil, refuse(Invalid, "%v", err)
	}
	code, err := decodeSource(spec)
	if err != nil {
		return api.Script{}, nil, err
	}
	if err := checkSettings(spec, tenant.Ceilings); err != nil {
		return api.Script{}, nil, err
	}
	script := api.Script{
		Name: name, Language: spec.Language, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(code)),
		Limits: spec.Limits, AllowHosts: spec.AllowHosts,
	}
	limits := underCeilings(spec.Limits, tenant.Ceilings)
	source := &wire.Source{
		Tenant: tenant.Name, Key: scriptKey(tenant.ID, spec.Language, script.Digest, limits), Language: spec.Language, Limits: limits, Code: code,
	}
	return script, code, d.check(ctx, source)
}

// Script reads a version with its source; 0 means the latest.
func (d *Dispatcher) Script(ctx context.Context, tenant store.Tenant, name string, version int) (api.Script, error) {
	script, err := d.store.Script(ctx, tenant.ID, name, version)
	if err != nil {
		return api.Script{}, err
	}
	code, err := d.store.Source(ctx, tenant.ID, script.ID)
	if script.Language == api.Wasm {
		script.Source = base64.StdEncoding.EncodeToString(code)
	} else {
		script.Source = string(code)
	}
	return script.Script, err
}

func decodeSource(spec api.ScriptSpec) (code []byte, err error) {
	switch {
	case !slices.Contains(api.Languages(), spec.Language):
		return nil, refuse(Invalid, "language is %.40q; it must be one of %v", spec.Language, api.Languages())
	case spec.Language != api.Wasm:
		code = []byte(spec.Source)
	default:
		if code, err = base64.StdEncoding.DecodeString(spec.Source); err != nil {
			return nil, refuse(Invalid, "the source of a wasm script must be base64: %v", err)
		}
	}
	if limit := spec.Language.MaxSourceBytes(); len(code) > limit {
		return nil, refuse(TooLarge, "the script is %d bytes; the limit is %d", len(code), limit)
	}
	return code, nil
}

func checkSettings(spec api.ScriptSpec, ceilings api.Limits) error {
	if err := spec.Limits.Validate(); err != nil {
		return refuse(Unacceptable, "limits: %v", err)
	}
	for _, limit := range []struct {
		name           string
		asked, ceiling int64
	}{
		{"timeout_ms", spec.Limits.TimeoutMS, ceilings.TimeoutMS},
		{"fuel", spec.Limits.Fuel, ceilings.Fuel},
		{"memory_bytes", spec.Limits.MemoryBytes, ceilings.MemoryBytes},
		{"output_bytes", spec.Limits.OutputBytes, ceilings.OutputBytes},
	} {
		if limit.asked > limit.ceiling {
			return refuse(Unacceptable, "limits: %s is %d; this tenant's ceiling is %d", limit.name, limit.asked, limit.ceiling)
		}
	}
	if err := api.CheckHosts(spec.AllowHosts); err != nil {
		return refuse(Unacceptable, "%v", err)
	}
	return nil
}

// check has an executor load the script. The dispatcher never parses it.
func (d *Dispatcher) check(ctx context.Context, source *wire.Source) error {
	candidates := d.fleet.offering(source.Language)
	// A dispatcher that has only just started may not have heard everyone.
	for len(candidates) == 0 && time.Since(d.fleet.started) < 2*wire.Heartbeat && sleep(ctx, 20*time.Millisecond) == nil {
		candidates = d.fleet.offering(source.Language)
	}
	if len(candidates) == 0 {
		return d.noRuntime(source.Language)
	}
	rand.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	// Two tries pass over an executor that has just died, without offering a
	// script that kills executors to all of them.
	for _, candidate := range candidates[:min(2, len(candidates))] {
		verdict, err := d.checkOn(ctx, candidate.Executor, source)
		switch {
		case err != nil:
			d.log.Warn().Err(err).Stringer("executor", candidate.Executor).Msg("a compile check got no answer")
		case verdict.Error == nil:
			return nil
		default:
			return verdict.Error
		}
	}
	return unavailable("no executor answered the compile check; try again")
}

func (d *Dispatcher) checkOn(ctx context.Context, executor uuid.UUID, source *wire.Source) (wire.Verdict, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for sleep(ctx, wire.Heartbeat) == nil {
			if !d.fleet.isLive(executor) {
				return
			}
		}
	}()
	answer, err := d.link.Request(ctx, checkTimeout, wire.CheckSubject(executor.String()), source.Encode())
	if err != nil {
		return wire.Verdict{}, err
	}
	return wire.DecodeVerdict(answer)
}

// noRuntime names the cure for a language that is on offer nowhere.
func (d *Dispatcher) noRuntime(language api.Language) *api.Error {
	if len(d.fleet.working()) == 0 {
		return api.Errorf(api.CodeRuntimeUnavailable, "no executor is up; start one with `petri executor`")
	}
	return api.Errorf(api.CodeRuntimeUnavailable, "no live executor has %s; run `petri runtime install %s` where an executor runs", language, language)
}
