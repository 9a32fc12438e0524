// Package subprocess runs a function in a short-lived copy of this program, for
// work on tenants' code that can overflow the stack, exhaust memory or never end.
package subprocess

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/petri-run/petri/runtimes"
)

// Limits bound one run of a job.
type Limits struct {
	CPU         time.Duration
	MemoryBytes int64
}

// Failure is an error of the job's input: the function returned it, or the
// input broke a limit or killed the process. Other errors are the machine's.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// Job is a function that runs in a child process.
type Job[In, Out any] struct {
	name    string
	limits  Limits
	running *semaphore.Weighted
	// shares has a *semaphore.Weighted for each owner. An owner waits for that first, so
	// however long its queue is, another owner's job waits only for the next child to end.
	shares sync.Map
}

type reply[Out any] struct {
	Out     Out
	Failure *Failure
}

const namePrefix = "petri-job:"

// Define must initialise a package-level variable. In the child that a Run
// starts, it does the work and exits, so any program or test that links the job
// can serve as that child.
func Define[In, Out any](name string, limits Limits, work func(In) (Out, error)) *Job[In, Out] {
	if len(os.Args) == 1 && os.Args[0] == namePrefix+name {
		go watch(limits)
		os.Exit(serve(work))
	}
	return &Job[In, Out]{name: name, limits: limits, running: onePerCPU()}
}

func onePerCPU() *semaphore.Weighted { return semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))) }

func serve[In, Out any](work func(In) (Out, error)) int {
	var in In
	if gob.NewDecoder(os.Stdin).Decode(&in) != nil {
		return exitOrphaned
	}
	out, err := work(in)
	answer := reply[Out]{Out: out}
	if err != nil {
		answer.Failure = &Failure{err.Error()}
	}
	if gob.NewEncoder(os.Stdout).Encode(answer) != nil {
		return exitOrphaned
	}
	return 0
}

// Run starts a child, with an empty environment, and waits for its answer.
func (j *Job[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	var answer reply[Out]
	share, _ := j.shares.LoadOrStore(runtimes.Owner(ctx), onePerCPU())
	for _, turns := range []*semaphore.Weighted{share.(*semaphore.Weighted), j.running} {
		if err := turns.Acquire(ctx, 1); err != nil {
			return answer.Out, err
		}
		defer turns.Release(1)
	}
	self, err := executable()
	if err != nil {
		return answer.Out, fmt.Errorf("find this program: %w", err)
	}
	var stdin, stdout bytes.Buffer
	if err := gob.NewEncoder(&stdin).Encode(in); err != nil {
		return answer.Out, fmt.Errorf("encode the input of %s: %w", j.name, err)
	}
	child := exec.CommandContext(ctx, self)
	child.Args, child.Env = []string{namePrefix + j.name}, []string{}
	child.Stdin, child.Stdout = &stdin, &stdout
	child.SysProcAttr = ownProcessGroup()
	if err := child.Run(); err != nil {
		return answer.Out, j.explain(ctx, err)
	}
	if err := gob.NewDecoder(&stdout).Decode(&answer); err != nil {
		return answer.Out, fmt.Errorf("decode the answer of %s: %w", j.name, err)
	}
	if answer.Failure != nil {
		return answer.Out, answer.Failure
	}
	return answer.Out, nil
}

func (j *Job[In, Out]) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		switch exit.ExitCode() {
		case exitTime:
			return &Failure{fmt.Sprintf("compiling it takes more than %v", j.limits.CPU)}
		case exitMemory:
			return &Failure{fmt.Sprintf("compiling it takes more than %d MiB of memory", j.limits.MemoryBytes>>20)}
		case exitGoFatal:
			return &Failure{"it is too deeply nested or too complex to compile"}
		}
	}
	return fmt.Errorf("run %s: %w", j.name, err)
}
