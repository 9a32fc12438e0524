package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// notices gathers the licences of Go, of every module in the binary, and of the guests.
func notices(info *debug.BuildInfo) ([]byte, error) {
	goRoot, err := goOutput("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list := []string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}
	for _, module := range info.Deps {
		list = append(list, module.Path)
	}
	modules, err := goOutput(list...)
	if err != nil {
		return nil, err
	}

	text := []byte("Petri contains the following software.\n")
	add := func(title, path string) error {
		licence, err := os.ReadFile(path)
		text = fmt.Appendf(text, "\n%s\n%s\n\n%s", strings.Repeat("=", 78), title, licence)
		return err
	}
	for line := range strings.SplitSeq(info.GoVersion+"\t"+goRoot+"\n"+modules, "\n") {
		title, dir, _ := strings.Cut(line, "\t")
		before := len(text)
		entries, _ := os.ReadDir(dir) // no entries is reported below
		for _, entry := range entries {
			if !entry.IsDir() && licenceFile.MatchString(entry.Name()) {
				if err := add(title, filepath.Join(dir, entry.Name())); err != nil {
					return nil, err
				}
			}
		}
		if len(text) == before {
			return nil, fmt.Errorf("%s has no licence file", title)
		}
	}
	guests, _ := filepath.Glob("runtimes/*/licences/*.txt") // the pattern is well formed
	for _, path := range guests {
		if err := add(strings.TrimSuffix(filepath.Base(path), ".txt")+", compiled to WebAssembly", path); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func goOutput(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}
