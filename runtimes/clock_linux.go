package runtimes

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// threadTime makes a raw call, which the scheduler never takes for a blocking one.
func threadTime() time.Duration {
	var now unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, unix.CLOCK_THREAD_CPUTIME_ID, uintptr(unsafe.Pointer(&now)), 0) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
