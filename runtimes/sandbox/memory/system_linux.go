package memory

import (
	"os"

	"golang.org/x/sys/unix"
)

func newBackingFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("petri-snapshot", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "snapshot"), nil
}

func seal(file *os.File) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	return err
}

func avoidHugePages(memory []byte) bool { return unix.Madvise(memory, unix.MADV_NOHUGEPAGE) == nil }

// pageFaults counts those of all threads. It is 0 where the kernel keeps no count, as under gVisor.
func pageFaults() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for a bad argument
	return usage.Minflt + usage.Majflt
}
