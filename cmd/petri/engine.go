package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/local"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

// ballast paces the garbage collector. Each instance or request leaves garbage
// on a small heap, which would mean a collection every few hundred items. This
// memory counts as live but is never touched, so it takes no RAM; and unlike a
// higher GOGC, it does not multiply a large heap.
var ballast []byte //nolint:unused // holding it is its use

func paceCollector() { ballast = make([]byte, 16<<20) }

func addCacheDirFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "cache-dir", "", "`directory` for compiled and installed runtimes (default: petri in the user's cache directory)")
}

// withProgress is the command's context, under which slow steps are announced.
func withProgress(cmd *cobra.Command) context.Context {
	return runtimes.WithProgress(cmd.Context(), func(step string) { fmt.Fprintln(cmd.ErrOrStderr(), step+"...") })
}

// sandboxFlags are the flags of the commands that run a script file in this process.
type sandboxFlags struct {
	engine engine.Config
	limits api.Limits
	hosts  []string
}

func (f *sandboxFlags) add(flags *pflag.FlagSet) {
	addLimitFlags(flags, &f.limits)
	addAllowHostFlag(flags, &f.hosts, "the script may fetch from")
	addCacheDirFlag(flags, &f.engine.CacheDir)
}

// load compiles the script at path, which stays loaded until the process ends.
func (f *sandboxFlags) load(cmd *cobra.Command, path string) (local.Job, error) {
	if err := f.limits.Validate(); err != nil {
		return local.Job{}, err
	}
	file, err := local.ReadFile(path, f.limits)
	if err != nil {
		return local.Job{}, err
	}
	paceCollector()
	scripts, err := engine.New(f.engine)
	if err != nil {
		return local.Job{}, err
	}
	script, err := file.Load(withProgress(cmd), scripts)
	if err != nil {
		return local.Job{}, err
	}
	job := local.Job{Name: file.Name(), Run: script.Run, Item: runtimes.Item{Limits: f.limits.WithDefaults()}}
	if len(f.hosts) > 0 {
		job = job.WithFetch(f.hosts)
	}
	return job, nil
}
