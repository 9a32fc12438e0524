package typescript_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/javascript"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/runtimes/typescript"
	"github.com/petri-run/petri/test/cases"
)

func newRuntime(t *testing.T) typescript.Runtime {
	return typescript.New(javascript.New(sandbox.NewHost(cases.CacheDir(t))))
}

func TestCases(t *testing.T) {
	runtime, ran := newRuntime(t), 0
	for _, c := range cases.Load(t, "javascript") {
		if c.Language == api.TypeScript {
			ran++
		}
		// JavaScript is TypeScript too.
		t.Run(c.Name, func(t *testing.T) { c.Run(t, runtime) })
	}
	require.NotZero(t, ran)
}

func TestTypeScriptsOwnSyntax(t *testing.T) {
	runtime := newRuntime(t)
	for source, want := range map[string]string{
		`const output: {n: number} = {n: await Promise.resolve(1)}`:                                     `{"n":1}`,
		`class P { constructor(readonly x: number) {} } return new P(2) satisfies object`:               `{"x":2}`,
		`"use strict"; return (function (this: unknown) { return this === undefined })()`:               `true`,
		`declare const unused: number; type T<A> = A[]; const f = <A,>(a: A): T<A> => [a]; return f(3)`: `[3]`,
		`const d = (c: any) => { c.tag = 4 }; @d class A {} return (A as any).tag`:                      `4`,
		`// only a comment`: `{}`,
	} {
		cases.Want{Output: []byte(want)}.Check(t, cases.RunOne(t, runtime, source, runtimes.Item{}))
	}
}

func TestEveryFrameHasTheAuthorsLine(t *testing.T) {
	const source = "type A = {\n  b?: {c: 1}\n}\nfunction get(\n  a: A,\n) {\n\n  return a.b!.c\n}\n\nconst x = 1; get({})"
	outcome := cases.RunOne(t, newRuntime(t), source, runtimes.Item{})
	require.Equal(t, "at get (line 8)\nat line 11", outcome.Error.Stack)
}

func TestCompileErrors(t *testing.T) {
	runtime := newRuntime(t)
	for source, want := range map[string]cases.Want{
		"let a: number = 1\nlet b: = 2":       {Line: 2, Mentions: "SyntaxError"},
		"\n\nimport {x} from './x'\nreturn x": {Line: 3, Mentions: "cannot import"},
		"import type {X} from './x'":          {Line: 1, Mentions: "cannot import"},
		"if (json) {":                         {Line: 1, Mentions: "ends too early"},
		strings.Repeat("(", 1<<20):            {Mentions: "too deeply nested"},
	} {
		_, err := runtime.Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
		var failure *api.Error
		require.ErrorAs(t, err, &failure, "%.40s", source)
		want.Error = []api.Code{api.CodeCompileError}
		want.Check(t, runtimes.Fail(failure))
	}
}

func TestEveryHelperIsDeclared(t *testing.T) {
	for _, vector := range cases.LoadHelpers(t) {
		require.Regexp(t, "declare function "+vector.Helper+"[(<]", typescript.Declarations)
	}
}
