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

// openHere loads the task's script into this process, and waits for a CPU.
func (j *job) openHere(ctx context.Context) (runner, error) {
	for {
		script, err := j.e.config.Engine.Load(ctx, j.task.ScriptKey, func(ctx context.Context) (engine.Source, error) {
			source, err := j.source(ctx)
			if err != nil {
				return engine.Source{}, sourceError{err, j}
			}
			return engineSource(source), nil
		})
		unread, isUnread := errors.AsType[sourceError](err)
		switch {
		case err == nil:
			r := &localRunner{script: script, turn: j.e.cpus.take(ctx, j.queue.Lane)}
			r.yield = r.turn.yield
			return r, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !isUnread:
			return failingRunner{loadFailure(err, j.e.log)}, nil
		case unread.asker == j:
			return nil, unread.error
		}
	}
}

func engineSource(source *wire.Source) engine.Source {
	return engine.Source{Language: source.Language, Code: source.Code, Limits: source.Limits}
}

func loadSource(ctx context.Context, from *engine.Engine, source *wire.Source) (*engine.Script, error) {
	return from.Load(ctx, source.Key, func(context.Context) (engine.Source, error) { return engineSource(source), nil })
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
	release, err := e.memory[api.LaneInteractive].reserve(ctx, source.Limits)
	if err != nil {
		return nil, err
	}
	defer release()
	script, err := loadSource(ctx, e.config.Engine, source)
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
	script *engine.Script
	turn   *turn
	yield  func()
}

func (r *localRunner) run(ctx context.Context, item *runtimes.Item) api.Outcome {
	item.Yield = r.yield
	return r.script.Run(ctx, item)
}

func (r *localRunner) close() {
	r.turn.end()
	r.script.Release()
}

// failingRunner gives each item the error of a script that does not load.
type failingRunner struct{ failure *api.Error }

func (r failingRunner) run(context.Context, *runtimes.Item) api.Outcome {
	return runtimes.Fail(r.failure)
}

func (failingRunner) close() {}
