package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// licenceName matches a licence's file, or a directory of them.
var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|third_party_licen[cs]es)([_-]\w+)?(\.md|\.txt)?$`)

// notices gathers the licences of Go, of every package in the target's binary, and of the guests.
func notices(goVersion string, target []string) ([]byte, error) {
	goRoot, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	packages, err := output(target, "go", "list", "-deps", "-f",
		"{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}", "./cmd/petri")
	if err != nil {
		return nil, err
	}

	files := map[string]string{} // by title
	for line := range strings.SplitSeq(goVersion+"\t"+goRoot+"\t"+goRoot+"\n"+packages, "\n") {
		fields := strings.Split(line, "\t")
		module, root, dir := fields[0], fields[1], fields[2]
		found := licencesAbove(dir, root)
		if len(found) == 0 {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
		for _, path := range found {
			files[module+", "+strings.TrimPrefix(path, root+"/")] = path
		}
	}
	guests, _ := filepath.Glob("runtimes/*/licences/*.txt") // the patterns are well formed
	more, _ := filepath.Glob("deploy/dist/licences/*.txt")
	for _, path := range append(guests, more...) {
		files[strings.TrimSuffix(filepath.Base(path), ".txt")+", "+embedded] = path
	}

	text := []byte("Petri contains the following software. The Apache License 2.0, which some of it names, is in LICENSE.\n")
	for _, title := range slices.Sorted(maps.Keys(files)) {
		licence, err := os.ReadFile(files[title])
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "\n%s\n%s\n\n%s", strings.Repeat("=", 78), title, licence)
	}
	return text, nil
}

// licencesAbove looks from a package's directory up to its module's, since code
// that a module took from elsewhere has its licence beside it.
func licencesAbove(dir, root string) (paths []string) {
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		for _, path := range entries(dir) {
			if !licenceName.MatchString(filepath.Base(path)) {
				continue
			}
			if within := entries(path); within != nil {
				paths = append(paths, within...)
			} else {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// entries is nil for anything but a directory.
func entries(dir string) (paths []string) {
	found, _ := os.ReadDir(dir)
	for _, entry := range found {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
