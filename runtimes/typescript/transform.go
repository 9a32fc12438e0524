package typescript

import (
	"bytes"
	"time"

	esbuild "github.com/evanw/esbuild/pkg/api"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/subprocess"
)

// esbuild recurses on nesting and backtracks on ambiguity, so a small script can
// overflow Go's stack, which is fatal, or keep it busy for ever.
var transformJob = subprocess.Define("typescript", subprocess.Limits{CPU: 10 * time.Second, MemoryBytes: 1 << 30}, transform)

type transformed struct {
	Code, Map []byte
	Error     *api.Error
}

// Only in a function does esbuild accept both return and await. The opening
// shares the first line, and comes out again as a line of its own.
const (
	opening        = "async function __petri_script(){"
	printedOpening = "async function __petri_script() {"
)

func transform(source []byte) (transformed, error) {
	if bytes.HasPrefix(source, []byte("#!")) {
		copy(source, "//")
	}
	result := esbuild.Transform(opening+string(source)+"\n}", esbuild.TransformOptions{
		Loader:         esbuild.LoaderTS,
		Target:         esbuild.ES2023,
		Sourcefile:     "script.ts",
		Sourcemap:      esbuild.SourceMapExternal,
		SourcesContent: esbuild.SourcesContentExclude,
		LegalComments:  esbuild.LegalCommentsNone,
		LogLevel:       esbuild.LogLevelSilent,
	})
	if len(result.Errors) > 0 {
		first := result.Errors[0]
		failure := api.Errorf(api.CodeCompileError, "SyntaxError: %.1000s", first.Text)
		if first.Location != nil {
			failure.Line = first.Location.Line
		}
		return transformed{Error: failure}, nil
	}
	body := bytes.Replace(result.Code, []byte(printedOpening), nil, 1)
	return transformed{Code: bytes.TrimSuffix(body, []byte("}\n")), Map: result.Map}, nil
}
