// Package postgres runs a private Postgres from the machine's installed
// binaries. It listens only on a socket, and stops when its launcher ends.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	role         = "petri"
	pollInterval = 20 * time.Millisecond
)

// Config sets up a Server.
type Config struct {
	// Dir holds the data, the socket and the log. It is created if need be.
	Dir string
	// Disposable gives up durability across a crash of the machine, for speed.
	Disposable bool
}

// Server is a running Postgres. One goroutine at a time may use it.
type Server struct {
	home      *home
	socketDir string
	url       string
	args      []string
	process   *os.Process
	exited    chan struct{}
}

// Start creates the cluster on first use, and returns once it takes connections.
func Start(ctx context.Context, config Config) (*Server, error) {
	home, err := openHome(ctx, config.Dir)
	if err != nil {
		return nil, fmt.Errorf("start Postgres: %w", err)
	}
	s := &Server{home: home}
	if err := s.start(ctx, config); err != nil {
		s.Stop()
		return nil, fmt.Errorf("start Postgres: %w", err)
	}
	return s, nil
}

// RunningURL is the URL of the server that another process runs in dir, if
// that server takes connections.
func RunningURL(ctx context.Context, dir string) (string, bool) {
	text, err := os.ReadFile(filepath.Join(dir, urlName))
	return string(text), err == nil && ping(ctx, string(text)) == nil
}

// URL connects to the server as its superuser. It holds the password.
func (s *Server) URL() string { return s.url }

// PID is the id of the server's main process.
func (s *Server) PID() int { return s.process.Pid }

// Exited is closed when the server has ended, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Restart starts a server that has exited again, at the same URL.
func (s *Server) Restart(ctx context.Context) error {
	if err := s.boot(ctx); err != nil {
		return fmt.Errorf("restart Postgres: %w", err)
	}
	return nil
}

// Stop disconnects all clients, and waits for the server to shut down.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGINT) // fails only if it has ended already
		<-s.exited
	}
	_ = os.Remove(s.home.path(urlName))
	_ = os.RemoveAll(s.socketDir)
	s.home.dir.Close()
}

func (s *Server) start(ctx context.Context, config Config) error {
	if err := s.home.initialize(!config.Disposable); err != nil {
		return err
	}
	password, err := os.ReadFile(s.home.path(passwordName))
	if err != nil {
		return err
	}
	var childSocketDir string
	if s.socketDir, childSocketDir, err = s.home.socketDir(); err != nil {
		return err
	}
	s.url = (&url.URL{
		Scheme: "postgres", User: url.UserPassword(role, string(password)), Path: "/postgres",
		RawQuery: "port=5432&host=" + url.PathEscape(s.socketDir),
	}).String()

	s.args = []string{
		"-D", s.home.childPath(dataName), "-k", `"` + childSocketDir + `"`, "-p", "5432", "-c", "listen_addresses=",
		"-c", "jit=off", "-c", "log_checkpoints=off", "-c", "max_connections=200",
		// An error's details quote the row, and rows hold tenants' data.
		"-c", "log_error_verbosity=terse",
	}
	if config.Disposable {
		s.args = append(s.args, "-c", "fsync=off")
	}
	if err := s.boot(ctx); err != nil {
		return err
	}
	return os.WriteFile(s.home.path(urlName), []byte(s.url), 0o600)
}

// leftovers matches how Postgres refuses to start while a predecessor that has
// died is not yet reaped, or its children have not yet noticed.
var leftovers = regexp.MustCompile(`already exists|still in use`)

func (s *Server) boot(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		if err := s.launch(); err != nil {
			return err
		}
		err := s.awaitReady(ctx)
		if !errors.Is(err, errExited) {
			return err
		}
		log, _ := os.ReadFile(s.home.path(logName))
		if attempt == 150 || !leftovers.Match(log) {
			return fmt.Errorf("%w:\n%s", err, lastLines(log))
		}
		time.Sleep(10 * pollInterval)
	}
}

func (s *Server) launch() error {
	_ = os.Rename(s.home.path(logName), s.home.path(logName+".old")) // there is none at first
	log, err := os.OpenFile(s.home.path(logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	server := s.home.command("postgres", s.args...)
	server.Stdout, server.Stderr = log, log
	dismiss, err := startWatched(server)
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = server.Process, exited
	go func() {
		_ = server.Wait() // the log has the reason
		dismiss()
		close(exited)
	}()
	return nil
}

// startWatched starts server beside a shell that stops it once our end of a
// pipe closes, as it does even after kill -9. Unlike Linux's parent-death
// signal, that works on macOS too. Call dismiss when the server has ended.
func startWatched(server *exec.Cmd) (dismiss func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", `read pid && { read _; kill -INT "$pid"; }`)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	dismiss = func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}
	if err := server.Start(); err != nil {
		dismiss()
		return nil, err
	}
	fmt.Fprintln(pipe, server.Process.Pid)
	return dismiss, nil
}

var errExited = errors.New("the server exited")

// awaitReady has no deadline of its own: recovery after a crash takes as long as it takes.
func (s *Server) awaitReady(ctx context.Context) error {
	for {
		err := ping(ctx, s.url)
		const invalidPassword = "28P01"
		if refusal, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && refusal.Code == invalidPassword {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.exited:
			return errExited
		case <-time.After(pollInterval):
		}
	}
}

func ping(ctx context.Context, url string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}
