package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// availableMemory is the machine's, or the lowest limit of the process's cgroups.
// It is remembered, since a confined process cannot read those.
var availableMemory = sync.OnceValues(func() (int64, error) {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return 0, fmt.Errorf("measure memory: %w", err)
	}
	memory := int64(info.Totalram) * int64(info.Unit)
	for _, file := range cgroupLimitFiles() {
		text, _ := os.ReadFile(file) // a file that is missing, or says "max", sets no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			memory = min(memory, limit)
		}
	}
	return memory, nil
})

func cgroupLimitFiles() []string {
	files := []string{"/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory.max"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if group, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok {
			for group = filepath.Join("/", group); group != "/"; group = filepath.Dir(group) {
				files = append(files, filepath.Join("/sys/fs/cgroup", group, "memory.max"))
			}
		}
	}
	return files
}
