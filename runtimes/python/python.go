// Package python runs scripts in CPython, with numpy, pandas and scipy. The
// guest directory has the recipe that builds the images, the C shim that the
// host calls, and the Python that prepares a script.
package python

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/python/files"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// Runtime is the [runtimes.Installer] for Python.
type Runtime struct {
	images   []*image
	profiles map[string]*profile
}

// New makes a runtime, which does nothing until it is used. Scripts can read
// the extra layers' files, and import the modules under "python/" in them.
func New(host *sandbox.Host, extra ...files.Layer) *Runtime {
	images := newImages(host, extra)
	return &Runtime{images: images, profiles: newProfiles(images)}
}

// Version implements [runtimes.Runtime].
func (*Runtime) Version() string { return "CPython 3.13.5, numpy 2.2.4, pandas 2.2.3, scipy 1.15.3" }

// State is ready once every image has been compiled.
func (r *Runtime) State() runtimes.State {
	for _, image := range r.images {
		if !image.isCompiled() {
			return runtimes.Uncompiled
		}
	}
	return runtimes.Ready
}

// Install compiles every image and starts every profile. The images are
// embedded, so there is no download for from to replace.
func (r *Runtime) Install(ctx context.Context, from string) error {
	if from != "" {
		return errors.New("python is built in, and is not installed from a file")
	}
	for _, name := range slices.Sorted(maps.Keys(r.profiles)) {
		p := r.profiles[name]
		if _, err := p.snapshot.Get(ctx, p.start); err != nil {
			return err
		}
	}
	return nil
}

// Load compiles source in the smallest profile, which names another if the
// script needs more. So a syntax error never waits for a large image.
func (r *Runtime) Load(ctx context.Context, source []byte, limits api.Limits) (runtimes.Script, error) {
	snapshot, err := r.profiles[baseProfile].load(ctx, source, limits)
	if needed := (needsProfile{}); errors.As(err, &needed) && r.profiles[needed.name] != nil {
		snapshot, err = r.profiles[needed.name].load(ctx, source, limits)
	}
	if err != nil {
		return nil, err
	}
	return snapshot.Script(run), nil
}

func run(in *sandbox.Instance) error {
	err := in.CallWithInput("run")
	if isTrap(err) {
		// If it can, the guest ends the item with the script's line instead of a bare trap.
		if _, again := in.Call("report_crash"); again != nil && !isTrap(again) {
			return again
		}
	}
	return err
}

func isTrap(err error) bool { return err != nil && strings.HasPrefix(err.Error(), "wasm error: ") }
