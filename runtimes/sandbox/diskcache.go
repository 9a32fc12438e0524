package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	maxCacheBytes = 4 << 30
	// trimEvery is how much a process adds between trims, each of which reads the whole cache.
	trimEvery = 64 << 20
)

// noteAdded trims the cache after a process's first entry, and then as it grows.
func (h *Host) noteAdded(entry string) {
	size := treeSize(entry)
	if before := h.addedBytes.Add(size) - size; before == 0 || (before+size)/trimEvery > before/trimEvery {
		trimCache(filepath.Dir(entry), maxCacheBytes)
	}
}

// trimCache removes the least recently loaded entries until the rest fit in
// maxBytes. It is best effort: other processes change the directory meanwhile.
func trimCache(dir string, maxBytes int64) {
	entries, _ := os.ReadDir(dir)
	var newestFirst []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			newestFirst = append(newestFirst, info)
		}
	}
	slices.SortFunc(newestFirst, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range newestFirst {
		path := filepath.Join(dir, info.Name())
		if total += treeSize(path); total > maxBytes {
			_ = os.RemoveAll(path)
		}
	}
}

func markUsed(entry string) {
	_ = os.Chtimes(entry, time.Time{}, time.Now()) // a read-only cache is never trimmed
}

func treeSize(root string) (size int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
