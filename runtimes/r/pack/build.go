package pack

import (
	"archive/zip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/r/link"
)

// Home is R's home directory within a pack's root.
const Home = "/usr/lib/R"

//go:embed NOTICE.txt
var notice []byte

// Build makes the pack at destination, atomically, from the pinned tarball. It
// downloads that if tarball is empty.
func Build(ctx context.Context, destination, tarball string) error {
	if err := os.MkdirAll(filepath.Dir(destination), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(destination), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	if tarball == "" {
		runtimes.Progress(ctx, fmt.Sprintf("downloading %s (%d MB) with npm", npmPackage, tarballBytes/1_000_000))
		if tarball, err = Download(ctx, work); err != nil {
			return err
		}
	}
	runtimes.Progress(ctx, "checking and linking R "+RVersion)
	release, err := ReadRelease(tarball)
	if err != nil {
		return err
	}
	members, err := release.members()
	if err != nil {
		return fmt.Errorf("link R: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(work, "pack.zip"))
	if err != nil {
		return err
	}
	if err := errors.Join(writeArchive(file, members), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), destination)
}

func (r Release) members() (map[string][]byte, error) {
	main, err := link.ReadMain(r["dist/R.wasm"])
	if err != nil {
		return nil, err
	}
	files := main.Files
	if err := r.chooseFiles(files); err != nil {
		return nil, err
	}
	libraries := []link.Library{{Name: "Rblas", Binary: r["dist/libRblas.so"]}, {Name: "Rlapack", Binary: r["dist/libRlapack.so"]}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if library, ok := strings.CutSuffix(path.Base(name), ".so"); ok {
			libraries = append(libraries, link.Library{Name: library, Binary: files[name]})
			files[name] = []byte{0} // R looks for the file, and dlopen copies it into the heap
		}
	}
	module, err := main.Link(libraries)
	if err != nil {
		return nil, err
	}
	members := map[string][]byte{moduleMember: zstd.EncodeTo(nil, module), "LICENSE.md": r["LICENSE.md"], "NOTICE.txt": notice}
	for name, contents := range files {
		members[rootMember+name] = contents
	}
	return members, nil
}

// chooseFiles turns the files that webR embeds into those that Petri's R has.
func (r Release) chooseFiles(files map[string][]byte) error {
	// Without share's time zones, every zone is silently UTC. Font metrics let
	// functions such as hist draw on a device that keeps nothing.
	for _, dir := range []string{"/share", "/library/grDevices/afm", "/library/grDevices/enc"} {
		if err := r.Directory(Home+dir, files); err != nil {
			return err
		}
	}
	const translations = Home + "/library/translations/DESCRIPTION" // R does not start without it
	files[translations] = r[lazyFiles+translations]

	unwanted := []string{"/library/webr/", "/library/grid/", "/modules/internet.so", "/etc/Rprofile.site", "/share/texmf/"}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(name, Home+prefix) })
	})
	return nil
}

// writeArchive compresses nothing: what is large is compressed already.
func writeArchive(w io.Writer, members map[string][]byte) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return err
		}
		if _, err := member.Write(members[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}
