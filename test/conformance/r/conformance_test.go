//go:build conformance

// Package conformance compares Petri's R with the webR that it is made from. The
// linker, the rewriter and wazero's compiler can each change a result silently.
package conformance

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/r"
	"github.com/petri-run/petri/runtimes/r/pack"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

var (
	//go:embed example.R
	runner []byte
	//go:embed reference.mjs
	referenceProgram []byte
)

type example struct {
	Name    string `json:"name"`
	Code    string `json:"code"`
	Printed string `json:"printed"`
}

var address = regexp.MustCompile(`0x[0-9a-f]+>`)

func TestStatsExamplesPrintWhatTheyDoInWebR(t *testing.T) {
	tarball, err := pack.Download(t.Context(), t.TempDir())
	require.NoError(t, err)
	examples := reference(t, tarball)
	require.Greater(t, len(examples), 250)

	// The pack is built afresh, so that it is this checkout's linker that is tested.
	runtime := r.New(sandbox.NewHost(cases.CacheDir(t)))
	require.NoError(t, runtime.Install(t.Context(), tarball))
	limits := api.Limits{TimeoutMS: 10 * api.MaxTimeoutMS, MemoryBytes: api.MaxMemoryBytes}.WithDefaults()
	script, err := runtime.Load(t.Context(), runner, limits)
	require.NoError(t, err)
	t.Cleanup(script.Close)

	for _, want := range examples {
		t.Run(want.Name, func(t *testing.T) {
			t.Parallel()
			data, err := json.Marshal(example{Code: want.Code})
			require.NoError(t, err)
			outcome := script.Run(t.Context(), &runtimes.Item{Data: data, Limits: limits})
			require.Nil(t, outcome.Error)
			var got example
			require.NoError(t, json.Unmarshal(outcome.Output, &got))
			require.Equal(t, address.ReplaceAllString(want.Printed, ""), address.ReplaceAllString(got.Printed, ""))
		})
	}
}

func command(t *testing.T, name string, args ...string) {
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-4000):])
}

// reference runs the examples under Node, unless it has for this release and these programs.
func reference(t *testing.T, tarball string) (examples []example) {
	key := sha256.Sum256(fmt.Appendf(nil, "%s%s%s", pack.WebRVersion, runner, referenceProgram))
	saved := filepath.Join(cases.CacheDir(t), fmt.Sprintf("webr-reference-%x.json", key[:8]))
	if _, err := os.Stat(saved); err != nil {
		release, err := pack.ReadRelease(tarball)
		require.NoError(t, err)
		prefix := t.TempDir()
		// Of webR's many dependencies, this is the only one that it loads under Node.
		command(t, "npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "ws@8.18.3")
		dir := filepath.Join(prefix, "webr")
		for name, contents := range release {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), contents, 0o600))
		}
		command(t, "node", "reference.mjs", dir, "example.R", saved)
	}
	text, err := os.ReadFile(saved)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &examples))
	return examples
}
