// Command dist builds Petri's release archives into dist/. Run it from the root
// of the checkout, with the platforms to build as arguments.
package main

import (
	"archive/tar"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	for _, platform := range os.Args[1:] {
		archive, err := release(platform, "dist")
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Println(archive)
	}
}

// release leaves the archive for a platform such as linux/amd64 in out, beside
// the directory that it holds.
func release(platform, out string) (archive string, err error) {
	system, architecture, _ := strings.Cut(platform, "/")
	dir := filepath.Join(out, "petri-"+system+"-"+architecture)
	if err := errors.Join(os.RemoveAll(dir), copyManual(dir)); err != nil {
		return "", err
	}
	binary, target := filepath.Join(dir, "petri"), []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + architecture}
	// The version comes from git, whatever GOFLAGS says.
	if _, err := output(target, "go", "build", "-buildvcs=true", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/petri"); err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	if info.Main.Version == "(devel)" {
		log.Print("this archive has no version: Go reads one in a clone, but not in a linked worktree")
	}
	licences, err := notices(info.GoVersion, target)
	if err != nil {
		return "", fmt.Errorf("gather the notices: %w", err)
	}
	sbom, err := billOfMaterials(info)
	if err != nil {
		return "", fmt.Errorf("list the components: %w", err)
	}
	if err := errors.Join(write(dir, "THIRD-PARTY-NOTICES", licences, 0o644), write(dir, "sbom.cdx.json", sbom, 0o644)); err != nil {
		return "", err
	}
	return dir + ".tar.gz", pack(dir, dir+".tar.gz")
}

// copyManual copies the docs and the files that they tell an operator to use.
// It takes only what git tracks, since secrets and caches may lie among them.
func copyManual(dir string) error {
	names, err := output(nil, "git", "ls-files", "-z", "--", ":(glob)*.md", "LICENSE", "docs", "*/known-failures.txt", ":!*.mk",
		"deploy/nats", "deploy/systemd", "deploy/prometheus", "deploy/kubernetes", "deploy/kustomization.yaml")
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(names, func(c rune) bool { return c == 0 }) {
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := write(dir, name, content, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}

func write(dir, name string, content []byte, mode os.FileMode) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

// output runs a program with more environment variables, and returns what it prints.
func output(env []string, argv ...string) (string, error) {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", argv[0], argv[1], err)
	}
	return strings.TrimSpace(string(text)), nil
}

func pack(dir, archive string) error {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	files := tar.NewWriter(compressed)
	err = filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		// No owner and no time, so that the same commit gives the same bytes.
		header := tar.Header{Name: filepath.Base(dir) + strings.TrimPrefix(path, dir), Size: int64(len(content)), Mode: 0o644}
		if info.Mode()&0o100 != 0 {
			header.Mode = 0o755
		}
		if err := files.WriteHeader(&header); err != nil {
			return err
		}
		_, err = files.Write(content)
		return err
	})
	return errors.Join(err, files.Close(), compressed.Close(), file.Close())
}
