package executor

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
)

// maxChildDeaths is 2, since one death may be chance.
const maxChildDeaths = 2

// childRunner runs the items of a suspect task in a child process, so that an
// item that kills its process costs only itself.
type childRunner struct {
	job           *job
	source        *wire.Source
	releaseMemory func()
	// failure, once set, is the outcome of every item.
	failure *api.Error

	process *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func (j *job) openChild(ctx context.Context, part *wire.Part) (runner, error) {
	source, err := j.source(ctx, part)
	if err != nil {
		return nil, err
	}
	r := &childRunner{job: j, source: source}
	if r.releaseMemory, err = j.reserveMemory(ctx, part); err != nil {
		return nil, err
	}
	r.load(ctx)
	return r, nil
}

func (r *childRunner) run(ctx context.Context, item *runtimes.Item) api.Outcome {
	for range maxChildDeaths {
		if r.process == nil && r.failure == nil {
			r.load(ctx)
		}
		if ctx.Err() != nil {
			return interrupted()
		}
		if r.failure != nil {
			return runtimes.Fail(r.failure)
		}
		r.job.fetcher.sequence = 0 // so that a second try has the same idempotency keys
		if outcome, survived := r.exchange(ctx, toChild{Item: *item}); survived {
			return outcome
		}
	}
	if ctx.Err() != nil {
		return interrupted()
	}
	return crashed()
}

// load leaves a child that is ready for items, or else a failure.
func (r *childRunner) load(ctx context.Context) {
	for range maxChildDeaths {
		if err := r.start(ctx); err != nil {
			r.kill()
			if ctx.Err() == nil {
				r.failure = loadFailure(fmt.Errorf("start a child: %w", err), r.job.e.log)
			}
			return
		}
		if loaded, survived := r.exchange(ctx, r.source); survived {
			r.failure = loaded.Error
			return
		}
	}
	r.failure = api.Errorf(api.CodeExecutorCrashed, "loading the script killed the process, more than once")
}

func (r *childRunner) start(ctx context.Context) error {
	command := r.job.e.config.ChildCommand
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env, process.Stderr = []string{}, os.Stderr
	// Its own group keeps a terminal's Ctrl-C from looking like a crash.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, err := process.StdinPipe()
	if err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	r.process, r.encoder, r.decoder = process, gob.NewEncoder(in), gob.NewDecoder(out)
	// A child that dies before its greeting is this machine's fault, not the script's.
	var version int
	if err := r.decoder.Decode(&version); err != nil || version == wire.Version {
		return err
	}
	return fmt.Errorf("it speaks version %d of the protocol; restart the executor", version)
}

// exchange sends a script or an item, serves its fetches, and reads what came of it.
func (r *childRunner) exchange(ctx context.Context, request any) (outcome api.Outcome, survived bool) {
	for r.encoder.Encode(request) == nil {
		var message fromChild
		if r.decoder.Decode(&message) != nil {
			break
		}
		if message.Fetch == nil {
			return message.Outcome, true
		}
		limited, cancel := context.WithTimeout(ctx, message.TimeLeft)
		request = toChild{Fetched: *wire.NewFetched(r.job.fetcher.fetch(limited, message.Fetch))}
		if cancel(); ctx.Err() != nil { // or the child might report the interruption as the script's error
			break
		}
	}
	process := r.process
	if r.kill(); ctx.Err() == nil {
		r.job.e.metrics.crashes.Inc()
		r.job.event(zerolog.WarnLevel).Stringer("exit", process.ProcessState).Msg("a child died")
	}
	return api.Outcome{}, false
}

func (r *childRunner) close() {
	r.kill()
	r.releaseMemory()
}

func (r *childRunner) kill() {
	if r.process != nil {
		_ = r.process.Process.Kill() // it may be dead already
		_ = r.process.Wait()
		r.process = nil
	}
}
