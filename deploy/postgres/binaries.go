package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// oldestMajor is the first Postgres that compresses with lz4.
const oldestMajor = 14

// ErrNotInstalled says that the machine has no Postgres server, and how to get one.
var ErrNotInstalled = errors.New(`no Postgres server (14 or later) is installed; install one with
  Debian, Ubuntu:  sudo apt-get install postgresql
  Fedora:          sudo dnf install postgresql-server
  macOS:           brew install postgresql@17
or name an outside one with --postgres URL`)

// packageDirs are where package managers put the server, off the PATH.
var packageDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// searchDirs lists every directory that may hold the server.
func searchDirs() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range packageDirs {
		matches, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		dirs = append(dirs, matches...)
	}
	return dirs
}

// findBinaries returns the one of dirs that holds the given major version, or
// the newest if major is 0.
func findBinaries(ctx context.Context, dirs []string, major int) (string, error) {
	newest, newestDir := oldestMajor-1, ""
	for _, dir := range dirs {
		found := majorIn(ctx, dir)
		if major != 0 && found == major {
			return dir, nil
		}
		if found > newest {
			newest, newestDir = found, dir
		}
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case newestDir == "":
		return "", ErrNotInstalled
	case major != 0:
		return "", fmt.Errorf("the data was written by Postgres %d, but %d is installed; install %d or run pg_upgrade", major, newest, major)
	}
	return newestDir, nil
}

// majorIn is the major version of the server in dir, or 0 if there is none.
func majorIn(ctx context.Context, dir string) int {
	if !filepath.IsAbs(dir) {
		return 0
	}
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	output, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}
