package subprocess

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	// exitGoFatal is the Go runtime's own status for a panic or a stack overflow.
	exitGoFatal = 2 + iota
	exitTime
	exitMemory
	exitOrphaned
)

// watch ends the child when it passes a limit or loses its parent. It polls,
// because an address-space limit fails the Go runtime at start-up.
func watch(limits Limits) {
	debug.SetMemoryLimit(limits.MemoryBytes * 3 / 4)
	debug.SetMaxStack(int(limits.MemoryBytes / 4))
	parent := os.Getppid()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
		metrics.Read(memory)
		switch {
		case time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) > limits.CPU:
			os.Exit(exitTime)
		case int64(memory[0].Value.Uint64()-memory[1].Value.Uint64()) > limits.MemoryBytes:
			os.Exit(exitMemory)
		case os.Getppid() != parent:
			os.Exit(exitOrphaned)
		}
	}
}

// ownProcessGroup keeps a terminal's Ctrl-C from a child whose parent is draining.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// executable names the running program, even after an upgrade has replaced its file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
