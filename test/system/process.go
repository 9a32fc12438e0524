// Package system builds Petri and runs it as real processes, for the end-to-end
// tests, the fault program and the benchmarks.
package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Petri is the package of the petri command.
const Petri = "github.com/petri-run/petri/cmd/petri"

// patience bounds every wait. It is long, because the machine may be loaded.
const patience = 3 * time.Minute

// Path is the absolute path of a file of the checkout.
func Path(elements ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..", filepath.Join(elements...))
}

// Build compiles a main package to path, with more environment variables if given.
func Build(path, pkg string, env ...string) error {
	// `go test` caches a result until a directory that the test has read changes.
	_ = filepath.WalkDir(Path(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "build") && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, pkg)
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return nil
}

// Process is a program that can be started, ended and started again.
type Process struct {
	Argv []string
	// Env is all of the environment, besides PATH.
	Env []string
	// LogFile collects the output of every run.
	LogFile string
	// User, if set, is who the program runs as.
	User *syscall.Credential

	cmd    *exec.Cmd
	exited chan struct{}
	err    error
	// logStart is where the latest run's output starts.
	logStart int64
}

// Command is the program as one run of it, with no output set.
func (p *Process) Command() *exec.Cmd {
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, p.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.User}
	dieWithParent(cmd.SysProcAttr)
	return cmd
}

// Start starts the program.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if p.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	cmd := p.Command()
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, make(chan struct{})
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return nil
}

// PID is the id of the latest run.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the latest run goes on.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // it may have just ended
		<-p.exited
	}
}

// Stop sends SIGTERM, and returns an error unless the program exits cleanly.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // if it has ended, its status says how
	select {
	case <-p.exited:
		return p.err
	case <-time.After(patience):
		p.Kill()
		return errors.New("the process ignored SIGTERM")
	}
}

// Log is what the latest run has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.LogFile)
	return string(text[min(p.logStart, int64(len(text))):])
}

// AwaitLog waits until the latest run has printed text.
func (p *Process) AwaitLog(ctx context.Context, text string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return Await(ctx, func() error {
		if !p.Running() {
			cancel()
		}
		if log := p.Log(); !strings.Contains(log, text) {
			return fmt.Errorf("%s does not say %q:\n%s", p.LogFile, text, log)
		}
		return nil
	})
}

// Await calls check until it succeeds, and otherwise returns its last error.
func Await(ctx context.Context, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// nextPort lies below the ports that the system hands out by itself, so that no
// outgoing connection takes the port of a process that is down.
var nextPort = 10_000 + os.Getpid()%400*50

// FreeAddress returns a loopback address that nothing listens on. One goroutine at a time may call it.
func FreeAddress() string {
	for {
		nextPort++
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", nextPort)); err == nil {
			listener.Close()
			return listener.Addr().String()
		}
	}
}
