//go:build outsidedata

package jsonlogic_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
	"github.com/petri-run/petri/test/cases"
)

func readData(t *testing.T, into any, path ...string) {
	t.Helper()
	root := os.Getenv("PETRI_TEST_DATA")
	require.NotEmpty(t, root, "PETRI_TEST_DATA must name the folder of outside data")
	text, err := os.ReadFile(filepath.Join(root, "jsonlogic", filepath.Join(path...)))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, into))
}

// readSuite leaves out the bare strings, which are comments.
func readSuite[T any](t *testing.T, path ...string) (suite []T) {
	t.Helper()
	var entries []json.RawMessage
	readData(t, &entries, path...)
	for _, entry := range entries {
		if entry[0] != '"' {
			var one T
			require.NoError(t, json.Unmarshal(entry, &one))
			suite = append(suite, one)
		}
	}
	return suite
}

func TestJSONLogicDotComSuite(t *testing.T) {
	suite := readSuite[[3]json.RawMessage](t, "tests.json")
	require.Len(t, suite, 278)
	for _, c := range suite {
		t.Run(string(c[0]), func(t *testing.T) {
			cases.Want{Output: c[2]}.Check(t, cases.RunOne(t, jsonlogic.New(), string(c[0]), runtimes.Item{Data: c[1]}))
		})
	}
}

func TestCompatTablesSuites(t *testing.T) {
	type suiteCase struct {
		Description        string
		Rule, Data, Result json.RawMessage
		Error              *struct{ Type string }
	}
	var files []string
	readData(t, &files, "compat-tables", "suites", "index.json")
	count := 0
	for _, file := range files {
		for _, c := range readSuite[suiteCase](t, "compat-tables", "suites", file) {
			count++
			t.Run(file+"/"+c.Description, func(t *testing.T) {
				got := cases.RunOne(t, jsonlogic.New(), string(c.Rule), runtimes.Item{Data: c.Data})
				if c.Error == nil {
					cases.Want{Output: c.Result}.Check(t, got)
					return
				}
				cases.Want{Error: []api.Code{api.CodeScriptError}}.Check(t, got)
				errorType, _, _ := strings.Cut(got.Error.Message, ":")
				require.Equal(t, c.Error.Type, errorType)
			})
		}
	}
	require.Equal(t, 1138, count)
}
