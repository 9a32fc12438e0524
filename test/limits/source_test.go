//go:build linux

package limits

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func TestASourcesSize(t *testing.T) {
	inEach(t, append(interpreted, api.JSONLogic), func(t *testing.T, language api.Language) {
		c, s := sharedServer(t).newTenant(t), script{language: language, source: "return(json)\n"}
		if language == api.JSONLogic {
			s = echo
		}
		s.source = padded(s.source, MiB)
		c.runRows(t, bothWays, job{script: s}, row{"at", "7", gives("7")})
		s.source += " "
		c.rejects(t, http.StatusRequestEntityTooLarge, "the script is 1048577 bytes; the limit is 1048576", s.push("s"))
		c.refuses(t, "larger than the limit of 1.0 MiB", "run", s.arguments(t)[0])
		c.refuses(t, "larger than the limit of 1.0 MiB", "script", "push", "s", s.arguments(t)[0])
	})
}

// A sourceShape fills a source with copies of a piece, each of which adds 1 to the result.
// An @ in the piece stands for its position.
type sourceShape struct{ name, before, piece, after string }

func (s sourceShape) fill(size int) (source string, pieces int) {
	text := []byte(s.before)
	for ; len(text)+len(s.piece)+len(s.after)+32 < size; pieces++ {
		text = append(text, strings.ReplaceAll(s.piece, "@", fmt.Sprint(pieces))...)
	}
	return string(text) + s.after, pieces
}

var javaScriptShapes = []sourceShape{
	{"statements", "let n = 0;\n", "n += 1;\n", "return n"},
	{"functions", "let n = 0;\n", "function f@(x) { return x + 1 }\nn = f@(n);\n", "return n"},
	{"variables", "let n = 0;\n", "const value_number_@ = 1; n += value_number_@;\n", "return n"},
	{"a table on one line", "return [", "@.5,", "].length"},
	{"keys", "return Object.keys({", "k@: 1,\n", "}).length"},
	{"a string", `return "`, "a", `".length`},
}

var sourceShapes = map[api.Language][]sourceShape{
	api.JavaScript: javaScriptShapes,
	api.TypeScript: javaScriptShapes[:1],
	api.Python: {
		{"statements", "n = 0\n", "n += 1\n", "return n"},
		{"functions", "n = 0\n", "def f@(x):\n    return x + 1\nn = f@(n)\n", "return n"},
		{"variables", "n = 0\n", "value_number_@ = 1; n += value_number_@\n", "return n"},
		{"a table on one line", "return len([", "@.5,", "])"},
		{"keys", "return len({", "'k@': 1,\n", "})"},
		{"a string", `return len("`, "a", `")`},
	},
	api.R: {
		{"statements", "n <- 0\n", "n <- n + 1\n", "return(n)"},
		{"functions", "n <- 0\n", "f@ <- function(x) for (i in 1) return(x + 1)\nn <- f@(n)\n", "return(n)"},
		{"variables", "n <- 0\n", "value_number_@ <- 1; n <- n + value_number_@\n", "return(n)"},
		{"a table on one line", "return(length(c(", "@.5,", "NULL)))"},
		{"keys", "return(length(c(", "k@ = 1,\n", "NULL)))"},
		{"a string", `return(nchar("`, "a", `"))`},
	},
	api.JSONLogic: {
		{"a sum", `{"+": [`, "1,", "0]}"},
		{"look-ups", `{"+": [`, `{"var": ["k@", 1]},` + "\n", "0]}"},
	},
}

// costlyShapes take more than the default limits to compile: QuickJS is quadratic in
// one function's declarations, and CPython's parser keeps its whole tree.
var costlyShapes = []string{"javascript/functions", "javascript/variables", "python/statements", "python/functions"}

func TestTheLargestSourcesRun(t *testing.T) {
	onlyIfHeavy(t)
	inEach(t, append(interpreted, api.JSONLogic), func(t *testing.T, language api.Language) {
		c := ownServer(t, caps{256 * MiB, 1536 * MiB}).newTenant(t)
		for _, shape := range sourceShapes[language] {
			source, pieces := shape.fill(MiB)
			s := script{language: language, source: source}
			if slices.Contains(costlyShapes, string(language)+"/"+shape.name) {
				s.limits = api.Limits{TimeoutMS: 60_000, MemoryBytes: GiB}
			}
			t.Run(shape.name, func(t *testing.T) {
				gives(fmt.Sprint(pieces))(t, byBatch.run(t, c, job{script: s, data: []string{"{}"}})[0])
			})
		}
	})
}

func TestASourceThatNestsWithoutEndIsRefused(t *testing.T) {
	inEach(t, interpreted, func(t *testing.T, language api.Language) {
		if language == api.TypeScript {
			onlyIfHeavy(t) // its compiler's stack takes 256 MiB first
		}
		s := script{language: language, source: strings.Repeat("(", 500_000) + "1" + strings.Repeat(")", 500_000)}
		problem := decode[api.Problem](t, sharedServer(t).newTenant(t).answers(t, http.StatusUnprocessableEntity, s.push("s")))
		require.Equal(t, api.CodeCompileError, problem.Code)
		require.Regexp(t, "nest|overflow", problem.Detail)
	})
}

func TestACompilationThatTakesTooLongIsStopped(t *testing.T) {
	onlyIfHeavy(t)
	// Each < could open a list of types, which the compiler tries before it takes it for a comparison.
	s := script{language: api.TypeScript, source: "return " + strings.Repeat("a<", 100_000) + "a"}
	sharedServer(t).newTenant(t).rejects(t, http.StatusUnprocessableEntity, "compiling it takes more than 10s", s.push("s"))
}
