package python

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/runtimes/sandbox"
)

const baseProfile = "base"

// profile is a started interpreter with some packages imported. Scripts share
// it, and each stores only the pages that its own loading changed.
type profile struct {
	// name is the one that guest/lib/_petri/needs.py chooses it by.
	name string
	// imports names the package that it adds, for profiles.py.
	imports string
	// A profile starts from either an image or another profile.
	image  *image
	parent *profile

	snapshot sandbox.Lazy[started]
}

func newProfiles(images []*image) map[string]*profile {
	numpyInFull := &profile{imports: "numpy", image: images[2]}
	scipy := &profile{name: "scipy", imports: "scipy", parent: numpyInFull}
	profiles := map[string]*profile{}
	for _, p := range []*profile{
		{name: baseProfile, image: images[0]},
		{name: "numpy", imports: "numpy", image: images[1]},
		{name: "pandas", imports: "pandas", parent: numpyInFull},
		scipy,
		{name: "full", imports: "pandas", parent: scipy},
	} {
		profiles[p.name] = p
	}
	return profiles
}

// step is an instruction to guest/lib/_petri/script.py.
type step struct {
	Helpers []helperSignature `json:"helpers,omitempty"`
	Import  string            `json:"import,omitempty"`
	// LoadIn names the current profile when the item's data is a script to load.
	LoadIn string `json:"load_in,omitempty"`
}

type helperSignature struct {
	Name       string   `json:"name"`
	Parameters []string `json:"parameters"`
}

// as makes the step the context of item.
func (s step) as(item *runtimes.Item) *runtimes.Item {
	item.Context, _ = json.Marshal(s) //nolint:errchkjson // it holds only text
	return item
}

func prepare(in *sandbox.Instance) error { return in.CallWithInput("prepare") }

func startAndPrepare(in *sandbox.Instance) error {
	for _, export := range []string{"_initialize", "start"} {
		if _, err := in.Call(export); err != nil {
			return err
		}
	}
	return prepare(in)
}

// started is a profile's snapshot, and the key under which the disk keeps it.
type started struct {
	*sandbox.Snapshot
	key string
}

func (s started) extend(ctx context.Context, next step, drive sandbox.Drive) (started, error) {
	item := next.as(sandbox.StartUp())
	key := s.key + string(item.Context)
	snapshot, err := s.ExtendCached(ctx, key, item, drive)
	return started{snapshot, key}, err
}

func (p *profile) start(ctx context.Context) (started, error) {
	if p.parent != nil {
		parent, err := p.parent.snapshot.Get(ctx, p.parent.start)
		if err != nil {
			return started{}, err
		}
		return parent.extend(ctx, step{Import: p.imports}, func(in *sandbox.Instance) error {
			runtimes.Progress(ctx, "importing "+p.imports+", once for this machine")
			return prepare(in)
		})
	}
	program, err := p.image.host.Compile(ctx, p.image.module())
	if err != nil {
		return started{}, err
	}
	first := step{Import: p.imports}
	for id, name := range helpers.Names() {
		first.Helpers = append(first.Helpers, helperSignature{name, helpers.Parameters(id)})
	}
	result, err := started{program.Initial(), p.image.tree.Digest()}.extend(ctx, first, startAndPrepare)
	if err != nil {
		program.Close()
	}
	return result, err
}

// load fails with a needsProfile if the script belongs in another profile.
func (p *profile) load(ctx context.Context, source []byte, limits api.Limits) (*sandbox.Snapshot, error) {
	shared, err := p.snapshot.Get(ctx, p.start)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		// Not wrapped: an *api.Error would blame the script.
		return nil, fmt.Errorf("start Python: %s", err.Error())
	}
	var needed needsProfile
	snapshot, err := shared.Extend(ctx, step{LoadIn: p.name}.as(sandbox.Loading(source, limits)), func(in *sandbox.Instance) error {
		defer func() { needed, _ = in.State.(needsProfile) }()
		return prepare(in)
	})
	if needed.name != "" {
		return nil, needed
	}
	return snapshot, err
}

// needsProfile is the guest's answer when a script needs packages that its profile lacks.
type needsProfile struct{ name string }

func (n needsProfile) Error() string { return "the script needs the profile " + n.name }

func needProfile(in *sandbox.Instance, stack []uint64) {
	needed := needsProfile{string(in.Bytes(stack[0], min(uint64(uint32(stack[1])), 64)))}
	in.State = needed
	in.Abort(api.Errorf(api.CodeScriptError, "%v", needed))
}
