package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Confine is a second wall, for a script that broke out of its sandbox. From here
// on the process and its children can change only cacheDir, read only that, their
// own program, the files named and what connecting needs, and signal or inspect
// no other process. It reports false if the kernel has no Landlock.
func Confine(cacheDir string, readable ...string) (confined bool, err error) {
	if _, err := landlockcall.LandlockGetABIVersion(); err != nil {
		return false, nil //nolint:nilerr // an old kernel, or a container that hides the call
	}
	program, err := os.Executable()
	if err == nil {
		_, err = availableMemory()
	}
	if err != nil {
		return false, fmt.Errorf("confine the executor: %w", err)
	}
	// Left open for good: a rule follows an inode, and /proc makes a new one once the old is out of use.
	_, _ = unix.Open("/proc/self", unix.O_PATH|unix.O_CLOEXEC, 0)
	rules := []landlock.Rule{
		landlock.RWDirs(cacheDir).WithRefer(),
		landlock.RWFiles(os.DevNull),
		landlock.ROFiles(program),
		// For pagemap. All of /proc would show other processes' arguments, passwords
		// among them. A child goes without, and restores memory the slower way.
		landlock.RODirs("/proc/self").IgnoreIfMissing(),
		// A program built with cgo needs its loader and libraries to start a child.
		landlock.RODirs("/lib", "/lib64", "/usr/lib", "/usr/lib64").IgnoreIfMissing(),
		landlock.RODirs("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/usr/share/ca-certificates").IgnoreIfMissing(),
		landlock.ROFiles("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/ld.so.cache", "/etc/localtime").IgnoreIfMissing(),
	}
	for _, file := range slices.DeleteFunc(slices.Clone(readable), func(name string) bool { return name == "" }) {
		rules = append(rules, credentialRule(file))
	}
	// Connections are left to the network's own policy: a cluster can name new ports at any time.
	// Files and signals share one layer, since a second would forbid moving a file within the cache.
	config := landlock.V9.BestEffort()
	config.HandledAccessNet = 0
	if err := config.Restrict(rules...); err != nil {
		return false, fmt.Errorf("confine the executor: %w", err)
	}
	return true, nil
}

// credentialRule allows a file. Rules follow inodes, and Kubernetes renews a
// secret by writing new files beside the old, so there it allows the directory.
func credentialRule(file string) landlock.Rule {
	dir := filepath.Dir(file)
	if _, err := os.Lstat(filepath.Join(dir, "..data")); err == nil {
		return landlock.RODirs(dir)
	}
	return landlock.ROFiles(file)
}
