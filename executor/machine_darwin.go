package executor

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func availableMemory() (int64, error) {
	memory, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 0, fmt.Errorf("measure memory: %w", err)
	}
	return int64(memory), nil
}

// Confine does nothing on macOS, which has no Landlock.
func Confine(string, ...string) (confined bool, err error) { return false, nil }
