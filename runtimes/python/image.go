package python

import (
	"context"
	"embed"
	"io/fs"
	"sync"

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
	host *sandbox.Host
	name string
	wasm []byte
	// layers returns all the files that the image sees.
	layers     func() ([]files.Layer, error)
	isCompiled func() bool
}

// newImages lists the base, numpy and full images.
func newImages(host *sandbox.Host, extra []files.Layer) []*image {
	layers := func() ([]files.Layer, error) {
		library, err := fs.Sub(guestLibrary, "guest/lib")
		if err != nil {
			return nil, err
		}
		layer, err := files.Read(library, "python")
		return append([]files.Layer{layer}, extra...), err
	}
	next := func(name string, wasm, archive []byte) *image {
		below := layers
		layers = sync.OnceValues(func() ([]files.Layer, error) {
			lower, err := below()
			if err != nil {
				return nil, err
			}
			layer, err := files.Unpack(archive)
			return append([]files.Layer{layer}, lower...), err
		})
		im := &image{host: host, name: name, wasm: wasm, layers: layers}
		im.isCompiled = host.CompiledCheck(func() sandbox.Module { return im.module(files.NewTree()) })
		return im
	}
	return []*image{
		next("Python", baseWasm, baseFiles),
		next("Python with numpy", numpyWasm, numpyFiles),
		next("Python with pandas and scipy", fullWasm, fullFiles),
	}
}

func (im *image) module(tree *files.Tree) sandbox.Module {
	calls := sandbox.GuestCalls()
	calls["need_profile"] = sandbox.HostFunc{Signature: "ii:", Call: needProfile}
	return sandbox.Module{
		Name: im.name, Binary: im.wasm, Zstd: true, Trusted: true,
		Imports: sandbox.Imports{sandbox.GuestModule: calls, sandbox.WASIModule: tree.WASI()},
	}
}

// compile returns a program that lasts as long as the process, and the files that it sees.
func (im *image) compile(ctx context.Context) (*sandbox.Program, *files.Tree, error) {
	layers, err := im.layers()
	if err != nil {
		return nil, nil, err
	}
	tree := files.NewTree(layers...)
	program, err := im.host.Compile(ctx, im.module(tree))
	return program, tree, err
}
