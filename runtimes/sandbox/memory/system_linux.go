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

func avoidHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // refused by kernels that have none
}
