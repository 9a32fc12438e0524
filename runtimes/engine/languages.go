package engine

import (
	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
)

// languages is the one place that names every language package.
func languages(cacheDir string) map[api.Language]runtimes.Runtime {
	return map[api.Language]runtimes.Runtime{
		api.JSONLogic: jsonlogic.New(),
	}
}
