//go:build !linux

package memory

import "os"

func newBackingFile() (*os.File, error) {
	file, err := os.CreateTemp("", "petri-snapshot")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func seal(*os.File) error { return nil }

func avoidHugePages([]byte) bool { return false }

func pageFaults() int64 { return 0 }

// trackers is empty: without a page map, a slot is remapped after every item.
func trackers() []func() tracker { return nil }
