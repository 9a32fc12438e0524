package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// What a server's directory holds.
const (
	dataName     = "data"
	socketName   = "socket"
	passwordName = "password"
	logName      = "log"
	urlName      = "url"
)

// maxSocketDir leaves room for the socket's name in macOS's 104 bytes.
const maxSocketDir = 103 - len("/.s.PGSQL.5432")

// home is a server's directory, open and locked. Every Postgres process
// inherits it, so the lock lasts until the last of them has gone.
type home struct {
	dir  *os.File
	bin  string
	user *syscall.Credential // nil unless we are root, as whom Postgres will not run
}

func openHome(ctx context.Context, path string) (_ *home, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	h := &home{}
	if h.user, err = unprivilegedUser(path); err != nil {
		return nil, err
	}
	if h.bin, err = findBinaries(ctx, searchDirs(), storedMajor(path)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o711); err != nil { // everything inside is private
		return nil, err
	}
	if h.dir, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := h.lock(ctx); err != nil {
		h.dir.Close()
		return nil, err
	}
	return h, nil
}

// storedMajor is the version that wrote the data in path, or 0 if there is none.
func storedMajor(path string) int {
	text, _ := os.ReadFile(filepath.Join(path, dataName, "PG_VERSION"))
	major, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return major
}

// unprivilegedUser is the owner of the data in path, whom Postgres insists on, if there is any.
func unprivilegedUser(path string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	var data syscall.Stat_t
	if syscall.Stat(filepath.Join(path, dataName), &data) == nil && data.Uid != 0 {
		return &syscall.Credential{Uid: data.Uid, Gid: data.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(account.Uid)
			gid, _ := strconv.Atoi(account.Gid)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New("it cannot run as root, and there is no user postgres or nobody")
}

// lock waits, because the server of a launcher that was killed takes a moment to stop.
func (h *home) lock(ctx context.Context) error {
	deadline := time.Now().Add(time.Minute)
	for {
		err := syscall.Flock(int(h.dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return err
		case ctx.Err() != nil || time.Now().After(deadline):
			return fmt.Errorf("another Postgres is using %s", h.dir.Name())
		}
		time.Sleep(pollInterval)
	}
}

func (h *home) path(name string) string { return filepath.Join(h.dir.Name(), name) }

// childPath is path as Postgres must spell it. An unprivileged user cannot walk
// down through /root, but can start from the descriptor that it inherits.
func (h *home) childPath(name string) string {
	if h.user != nil && runtime.GOOS == "linux" {
		return filepath.Join("/proc/self/fd/3", name)
	}
	return h.path(name)
}

// give hands a file to the user that Postgres runs as.
func (h *home) give(path string) error {
	if h.user == nil {
		return nil
	}
	return os.Lchown(path, int(h.user.Uid), int(h.user.Gid))
}

func (h *home) makeDir(name string) error {
	if err := os.MkdirAll(h.path(name), 0o700); err != nil {
		return err
	}
	return h.give(h.path(name))
}

func (h *home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(h.bin, program), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin"}
	cmd.ExtraFiles = []*os.File{h.dir}
	// Its own group keeps Ctrl-C from reaching Postgres before its clients have drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.user, Setpgid: true}
	return cmd
}

// initialize creates the cluster unless it exists. It builds it under another
// name, so that only a half-made cluster is ever removed.
func (h *home) initialize(durable bool) error {
	if _, err := os.Stat(h.path(dataName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const draft = dataName + ".new"
	if err := errors.Join(os.RemoveAll(h.path(draft)), h.makeDir(draft), h.writePassword()); err != nil {
		return err
	}
	// A password keeps out processes of the same user, such as the executor, that cannot read it.
	args := []string{
		"--pgdata", h.childPath(draft), "--username", role, "--pwfile", h.childPath(passwordName),
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C",
	}
	if !durable {
		args = append(args, "--no-sync")
	}
	if output, err := h.command("initdb", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, lastLines(output))
	}
	if err := os.Rename(h.path(draft), h.path(dataName)); err != nil {
		return err
	}
	return h.dir.Sync()
}

func (h *home) writePassword() error {
	file, err := os.OpenFile(h.path(passwordName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rand.Text())
	return errors.Join(err, file.Sync(), file.Close(), h.give(file.Name()))
}

// socketDir makes the directory for the socket, and returns it as clients and
// as Postgres spell it. It is a temporary one if the home's would not do: a
// socket's path is short, and clients read a comma as a list of hosts.
func (h *home) socketDir() (ours, theirs string, err error) {
	if path := h.path(socketName); len(path) <= maxSocketDir && !strings.ContainsAny(path, `,"`) {
		return path, h.childPath(socketName), h.makeDir(socketName)
	}
	path, err := os.MkdirTemp("/tmp", "petri-postgres-")
	if err != nil {
		return "", "", err
	}
	return path, path, h.give(path)
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
