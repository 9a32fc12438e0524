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
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs"))); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "petri")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/petri")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build: %w", err)
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	for name, content := range map[string]func() ([]byte, error){
		"LICENSE":             func() ([]byte, error) { return os.ReadFile("LICENSE") },
		"README.md":           func() ([]byte, error) { return os.ReadFile("README.md") },
		"THIRD-PARTY-NOTICES": func() ([]byte, error) { return notices(info) },
		"sbom.cdx.json":       func() ([]byte, error) { return billOfMaterials(info) },
	} {
		text, err := content()
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o644)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	return dir + ".tar.gz", pack(dir, dir+".tar.gz")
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
