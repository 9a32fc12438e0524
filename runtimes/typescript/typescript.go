// Package typescript strips a script's types with esbuild and runs it as
// JavaScript. Types are not checked.
package typescript

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"

	"github.com/go-sourcemap/sourcemap"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/javascript"
	"github.com/petri-run/petri/runtimes/subprocess"
)

// Declarations describes, for editors and tsc, what a script finds in scope.
//
//go:embed petri.d.ts
var Declarations string

// Runtime is the TypeScript [runtimes.Installer].
type Runtime struct{ *javascript.Runtime }

// New runs the generated code on js.
func New(js *javascript.Runtime) Runtime { return Runtime{js} }

// Version names the engine and the transformer.
func (r Runtime) Version() string { return r.Runtime.Version() + ", esbuild 0.28" }

// Load transforms and compiles a script.
func (r Runtime) Load(ctx context.Context, source []byte, limits api.Limits) (runtimes.Script, error) {
	result, err := transformJob.Run(ctx, source)
	if failure := new(subprocess.Failure); errors.As(err, &failure) {
		return nil, api.Errorf(api.CodeCompileError, "the script cannot be used: %s", failure.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("transform TypeScript: %w", err)
	}
	if result.Error != nil {
		javascript.ExplainSyntax(result.Error, source)
		return nil, result.Error
	}
	return r.LoadGenerated(ctx, result.Code, limits, authorLines(result.Map))
}

// authorLines reads the source map only once some item has failed.
func authorLines(sourceMap []byte) func(line, column int) int {
	parse := sync.OnceValues(func() (*sourcemap.Consumer, error) { return sourcemap.Parse("", sourceMap) })
	return func(line, column int) int {
		consumer, err := parse()
		if err != nil {
			return 0
		}
		_, _, author, _, _ := consumer.Source(line, column-1)
		return author
	}
}
