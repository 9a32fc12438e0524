package engine

import (
	"fmt"
	"os"
	"path/filepath"
)

// DefaultCacheDir is petri in the user's cache directory.
func DefaultCacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache directory (set one with --cache-dir): %w", err)
	}
	return filepath.Join(dir, "petri"), nil
}

func prepareCacheDir(dir string) (string, error) {
	if dir == "" {
		var err error
		if dir, err = DefaultCacheDir(); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("create the cache directory (set another with --cache-dir): %w", err)
	}
	return filepath.Abs(dir)
}
