//go:build linux

package limits

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

// process is a process's id.
type process int

func (p process) read(name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name)) // empty once it has ended
	return string(text)
}

func (p process) status(field string) (value int) {
	_, rest, _ := strings.Cut(p.read("status"), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// peak is the most resident memory that the process has had, or 0 once it has ended.
func (p process) peak() int { return p.status("VmHWM") * KiB }

func (p process) cpu() time.Duration {
	_, rest, _ := strings.Cut(p.read("stat"), ") ")
	var ticks int
	for _, field := range strings.Fields(rest)[11:13] { // user and system
		n, _ := strconv.Atoi(field)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

// child finds the child that has argument on its command line, or else returns 0.
func (p process) child(argument string) process {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		if other := process(id); other.status("PPid") == int(p) && strings.Contains(other.read("cmdline"), "\x00"+argument+"\x00") {
			return other
		}
	}
	return 0
}

func checkPeak(t *testing.T, name string, peak, most int) {
	t.Helper()
	assert.LessOrEqual(t, peak/MiB, most/MiB, "the peak memory of %s, in MiB", name)
}

// shell runs petri's commands.
type shell struct {
	env   []string
	stdin io.Reader
	// memory caps each command; 0 means 1 GiB.
	memory int
}

type result struct {
	stdout, stderr string
	status         int
	cpu            time.Duration
}

func (s shell) petri(t *testing.T, args ...string) result {
	t.Helper()
	if s.memory == 0 {
		s.memory = GiB
	}
	var stdout, stderr bytes.Buffer
	env := append([]string{"HOME=" + suite.Scratch, "PETRI_CACHE_DIR=" + cases.CacheDir(t)}, s.env...)
	cmd := (&system.Process{Argv: append([]string{binary(t)}, args...), Env: env}).Command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.stdin, &stdout, &stderr
	require.NoError(t, cmd.Start())
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()

	// The peak in a child's rusage starts at its parent's, so it has to be polled.
	for peak := 0; ; {
		select {
		case <-time.After(5 * time.Millisecond):
			if peak = max(peak, process(cmd.Process.Pid).peak()); peak > s.memory {
				_ = cmd.Process.Kill() // it may have just ended
			}
		case err := <-exited:
			if !errors.As(err, new(*exec.ExitError)) {
				require.NoError(t, err)
			}
			checkPeak(t, "petri "+args[0], peak, s.memory)
			state := cmd.ProcessState
			return result{stdout.String(), stderr.String(), state.ExitCode(), state.UserTime() + state.SystemTime()}
		}
	}
}

func (s shell) ok(t *testing.T, args ...string) string {
	t.Helper()
	r := s.petri(t, args...)
	require.Zero(t, r.status, "%.300s\n%.2000s", r.stdout, r.stderr)
	return r.stdout
}

// refuses runs a command that must run nothing, and say message.
func (s shell) refuses(t *testing.T, message string, args ...string) {
	t.Helper()
	r := s.petri(t, args...)
	require.Equal(t, 2, r.status, "%.300s\n%.2000s", r.stdout, r.stderr)
	require.Regexp(t, message, r.stderr)
	require.Empty(t, r.stdout)
}

// save writes a file that lasts as long as the test, and returns its path.
func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
