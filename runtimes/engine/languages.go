package engine

import (
	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/javascript"
	"github.com/petri-run/petri/runtimes/jsonlogic"
	"github.com/petri-run/petri/runtimes/python"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/runtimes/typescript"
	"github.com/petri-run/petri/runtimes/wasm"
)

// languages is the one place that names every language package.
func languages(cacheDir string) map[api.Language]runtimes.Runtime {
	host := sandbox.NewHost(cacheDir)
	js := javascript.New(host)
	return map[api.Language]runtimes.Runtime{
		api.JSONLogic:  jsonlogic.New(),
		api.Wasm:       wasm.New(host),
		api.JavaScript: js,
		api.TypeScript: typescript.New(js),
		api.Python:     python.New(host),
		api.R:          r.New(host),
	}
}
