//go:build outsidedata

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

func TestPythonExamplesMatchNativePython(t *testing.T) {
	lines := measurementLines(t)
	sh := newTenant(t)
	items := filepath.Join(sh.dir, sh.write("items.jsonl", strings.Join(lines, "\n")))

	// Each example must give this field for some measurement, or it compares nothing.
	for name, field := range map[string]string{"calibration": "coefficients", "drift": "slope", "relaxation": "lifetime"} {
		script := system.Path("docs", "examples", "python", name+".py")
		native, err := exec.CommandContext(t.Context(), python(), system.Path("test", "peers", "fork.py"), script, items).Output()
		require.NoError(t, err, "%s needs numpy and scipy", python())
		require.Contains(t, string(native), field)

		sh.ok("script", "push", name, script)
		var got []any
		for _, envelope := range decode[api.Envelope](sh.ok("submit", name, items, "--wait")) {
			got = append(got, decode[any](result{t: t, stdout: string(envelope.Output)})...)
		}
		want := decode[any](result{t: t, stdout: string(native)})
		require.Len(t, want, len(lines))
		require.Empty(t, cmp.Diff(want, got, cmpopts.EquateApprox(1e-6, 0)), name)
	}
}
