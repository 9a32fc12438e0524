package subprocess_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/subprocess"
)

var job = subprocess.Define("test", subprocess.Limits{CPU: time.Second, MemoryBytes: 256 << 20}, func(order string) (string, error) {
	for {
		switch order {
		case "environment":
			return "[" + strings.Join(os.Environ(), " ") + "]", nil
		case "refuse":
			return "", errors.New("not today")
		case "recurse":
			recurse()
		case "allocate":
			kept = append(kept, make([]byte, 64<<20))
			time.Sleep(20 * time.Millisecond)
		case "nap":
			time.Sleep(100 * time.Millisecond)
			return "", nil
		case "sleep":
			time.Sleep(time.Hour)
		}
	}
})

var (
	never bool
	kept  [][]byte
)

func recurse() int {
	if never {
		return 0
	}
	return recurse() + 1
}

func TestTheChildAnswersAndSeesNoEnvironment(t *testing.T) {
	t.Setenv("SECRET", "1")
	answer, err := job.Run(t.Context(), "environment")
	require.NoError(t, err)
	require.Equal(t, "[]", answer)
}

func TestWhatEndsTheChildIsTheInputsFailure(t *testing.T) {
	for order, want := range map[string]string{
		"refuse":   "not today",
		"recurse":  "it is too deeply nested or too complex to compile",
		"allocate": "compiling it takes more than 256 MiB of memory",
		"spin":     "compiling it takes more than 1s",
	} {
		t.Run(order, func(t *testing.T) {
			_, err := job.Run(t.Context(), order)
			require.Equal(t, &subprocess.Failure{Message: want}, err)
		})
	}
}

func TestCancellingEndsTheChild(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := job.Run(ctx, "sleep")
	require.Equal(t, context.DeadlineExceeded, err)
}

func TestOneOwnersQueueDoesNotHoldUpAnother(t *testing.T) {
	ctx, cancel := context.WithCancel(runtimes.WithOwner(t.Context(), "hog"))
	var queue sync.WaitGroup
	defer queue.Wait()
	defer cancel()
	var finished atomic.Int64
	queued := 50 * runtime.GOMAXPROCS(0)
	for range queued {
		queue.Go(func() {
			_, _ = job.Run(ctx, "nap")
			finished.Add(1)
		})
	}
	require.Eventually(t, func() bool { return finished.Load() > 0 }, time.Minute, time.Millisecond)
	_, err := job.Run(runtimes.WithOwner(t.Context(), "other"), "environment")
	require.NoError(t, err)
	require.Less(t, int(finished.Load()), queued/2)
}
