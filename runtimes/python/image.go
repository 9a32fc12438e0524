package python

import (
	"embed"
	"io/fs"

	"github.com/petri-run/petri/runtimes/python/files"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// guest/build.sh makes these. Each archive holds the files that its image adds
// to the one before.
var (
	//go:embed images/base.wasm.zst
	baseWasm []byte
	//go:embed images/base.tar.zst
	baseFiles []byte
	//go:embed images/numpy.wasm.zst
	numpyWasm []byte
	//go:embed images/numpy.tar.zst
	numpyFiles []byte
	//go:embed images/full.wasm.zst
	fullWasm []byte
	//go:embed images/full.tar.zst
	fullFiles []byte
)

// The guest's own Python is not in the images, so changing it needs no rebuild.
//
//go:embed guest/lib/_petri/*.py
var guestLibrary embed.FS

// image is CPython linked with a set of extension modules.
type image struct {
	host       *sandbox.Host
	name       string
	wasm       []byte
	tree       *files.Tree
	isCompiled func() bool
}

// newImages lists the base, numpy and full images.
func newImages(host *sandbox.Host, extra []files.Layer) []*image {
	library, _ := fs.Sub(guestLibrary, "guest/lib") // embedded files always read
	own, _ := files.Read(library, "python")
	layers := append([]files.Layer{own}, extra...)
	next := func(name string, wasm, archive []byte) *image {
		layers = append([]files.Layer{files.Archive(archive)}, layers...)
		im := &image{host: host, name: name, wasm: wasm, tree: files.NewTree(layers...)}
		im.isCompiled = host.CompiledCheck(im.module)
		return im
	}
	return []*image{
		next("Python", baseWasm, baseFiles),
		next("Python with numpy", numpyWasm, numpyFiles),
		next("Python with pandas and scipy", fullWasm, fullFiles),
	}
}

func (im *image) module() sandbox.Module {
	calls := sandbox.GuestCalls()
	calls["need_profile"] = sandbox.HostFunc{Signature: "ii:", Call: needProfile}
	return sandbox.Module{
		Name: im.name, Binary: im.wasm, Zstd: true, Trusted: true,
		Imports: sandbox.Imports{sandbox.GuestModule: calls, sandbox.WASIModule: im.tree.WASI()},
	}
}
