package executor

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

// sourceError is a failure to get a script's source, which says nothing of the script.
type sourceError struct {
	error
	// asker is the job whose task it was. Others may have shared its load.
	asker *job
}

// openHere loads a part's script into this process, and waits for memory and a CPU.
func (j *job) openHere(ctx context.Context, part *wire.Part) (runner, error) {
	for {
		script, err := j.e.load(ctx, j.queue.Lane, part.ScriptKey, func(ctx context.Context) (*wire.Source, error) {
			source, err := j.source(ctx, part)
			if err != nil {
				return nil, sourceError{err, j}
			}
			return source, nil
		})
		unread, isUnread := errors.AsType[sourceError](err)
		switch {
		case err == nil:
			return j.admit(ctx, part, script)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !isUnread:
			return failingRunner{loadFailure(err, j.e.log)}, nil
		case unread.asker == j:
			return nil, unread.error
		}
	}
}

func (j *job) admit(ctx context.Context, part *wire.Part, script *engine.Script) (runner, error) {
	release, err := j.reserveMemory(ctx, part)
	if err != nil {
		script.Release()
		return nil, err
	}
	r := &localRunner{script: script, releaseMemory: release, turn: j.e.cpus.take(ctx, j.queue.Lane)}
	r.yield = r.turn.yield
	r.fetch = func(ctx context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
		r.turn.pause()
		return j.fetcher.fetch(ctx, request)
	}
	return r, nil
}

// load reserves memory, since loading can run the author's code. Those who only
// wait for another's load hold none, so a slow one crowds out no other language.
func (e *executor) load(ctx context.Context, lane api.Lane, key string, get func(context.Context) (*wire.Source, error)) (*engine.Script, error) {
	release := func() {}
	defer func() { release() }()
	return e.config.Engine.Load(ctx, key, func(ctx context.Context) (engine.Source, error) {
		source, err := get(ctx)
		if err != nil {
			return engine.Source{}, err
		}
		release, err = e.memory[lane].reserve(ctx, source.Tenant, source.Limits)
		return engineSource(source), err
	})
}

func engineSource(source *wire.Source) engine.Source {
	return engine.Source{Language: source.Language, Code: source.Code, Limits: source.Limits, Owner: source.Tenant}
}

// loadFailure keeps what is wrong with this machine, and its paths, from tenants.
func loadFailure(err error, log zerolog.Logger) *api.Error {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure
	}
	log.Error().Err(err).Msg("could not load a script")
	return api.Errorf(api.CodeRuntimeUnavailable, "the executor could not start the runtime; its log says why")
}

// check answers a dispatcher's compile check. The script stays loaded for its first items.
func (e *executor) check(ctx context.Context, request []byte) ([]byte, error) {
	source, err := wire.DecodeSource(request)
	if err != nil {
		return nil, err
	}
	script, err := e.load(ctx, api.LaneInteractive, source.Key, func(context.Context) (*wire.Source, error) { return source, nil })
	switch {
	case err == nil:
		script.Release()
		return wire.Verdict{}.Encode(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return wire.Verdict{Error: loadFailure(err, e.log)}.Encode(), nil
}

type localRunner struct {
	script        *engine.Script
	releaseMemory func()
	turn          *turn
	yield         func()
	fetch         func(context.Context, *api.FetchRequest) (*api.FetchResponse, error)
}

func (r *localRunner) run(ctx context.Context, item *runtimes.Item) api.Outcome {
	item.Yield, item.Fetch = r.yield, r.fetch
	return r.script.Run(ctx, item)
}

func (r *localRunner) close() {
	r.turn.end()
	r.releaseMemory()
	r.script.Release()
}

// failingRunner gives each item the error of a script that does not load.
type failingRunner struct{ failure *api.Error }

func (r failingRunner) run(context.Context, *runtimes.Item) api.Outcome {
	return runtimes.Fail(r.failure)
}

func (failingRunner) close() {}
