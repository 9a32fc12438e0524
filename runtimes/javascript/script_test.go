package javascript_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

func requireOutputs(t *testing.T, wants map[string]string) {
	t.Helper()
	for source, want := range wants {
		outcome := run(t, load(t, source), `{"n":2}`)
		require.Nil(t, outcome.Error, source)
		require.Equal(t, want, string(outcome.Output), source)
	}
}

func TestTheResult(t *testing.T) {
	requireOutputs(t, map[string]string{
		``:            `{}`,
		`return null`: `null`,
		`output = [json.n, data.n, input_data.n] // no newline`:                       `[2,2,2]`,
		`const output = {own: 1}`:                                                     `{"own":1}`,
		`let output = 1; if (json.n) return; output = 2`:                              `1`,
		`if (json.n) return; const output = 1`:                                        `{}`,
		`var json = json.n; return json`:                                              `2`,
		`class ctx {}; function data() { return 1 }; return data()`:                   `1`,
		`{ const json = 1 } return json.n`:                                            `2`,
		`output.a = 1; return {b: 2}`:                                                 `{"b":2}`,
		`Promise.resolve(1).then(a => output.a = a)`:                                  `{"a":1}`,
		`const p = Promise.reject(1); await 0; return p.catch(() => 3)`:               `3`,
		"#!/usr/bin/env petri\nreturn 1":                                              `1`,
		"return `a\n  b`":                                                             `"a\n  b"`,
		`output.sloppy = (function () { return this })() !== undefined`:               `{"sloppy":true}`,
		`"use strict"; output.sloppy = (function () { return this })() !== undefined`: `{"sloppy":false}`,
		`return [Object.isFrozen(ctx), ctx]`:                                          `[true,{}]`,
	})
}

func TestHowValuesAreWritten(t *testing.T) {
	requireOutputs(t, map[string]string{
		`return {gone: undefined, list: [undefined, , 1]}`:          `{"list":[null,null,1]}`,
		`return [0.1 + 0.2, 1e21, 5e-324, -0, 2 ** 53, -(2 ** 31)]`: `[0.30000000000000004,1e+21,5e-324,-0,9007199254740992,-2147483648]`,
		`return [-(10n ** 30n), 5n]`:                                `[-1000000000000000000000000000000,5]`,
		`return new Date(Date.UTC(2026, 0, 2))`:                     `"2026-01-02T00:00:00.000Z"`,
		`return new Float32Array([0.5, 2])`:                         `[0.5,2]`,
		`return new Map([[1, new Set("ab")]])`:                      `{"1":["a","b"]}`,
		`return [new Number(1), new Proxy([2], {})]`:                `[1,[2]]`,
		`return {a: {toJSON: key => key}, get b() { return 1 }}`:    `{"a":"a","b":1}`,
		`const shared = {}; return [shared, shared]`:                `[{},{}]`,
		`return "é\x7f\x01\"\n" + "x".repeat(600).slice(599)`:       "\"é\x7f\\u0001\\\"\\nx\"",
	})
}

func TestWhatIsWrittenAsNullIsNamedInAWarning(t *testing.T) {
	outcome := run(t, load(t, `return {a: [1, NaN], b: -1 / 0, c: new Date(NaN), d: Array(100).fill(NaN)}`), `0`)
	require.Equal(t, []string{
		"result.a[1] is NaN, and was written as null",
		"result.b is -Infinity, and was written as null",
		"result.c is an invalid date, and was written as null",
	}, outcome.Warnings[:3])
	require.Equal(t, []string{"more values were written as null"}, outcome.Warnings[8:])
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]api.Error{
		"\nthrow {code: 7}":                                                               {Code: api.CodeScriptError, Message: `{"code":7}`, Line: 2, Stack: "at line 2"},
		"function f() {\n  missing\n}\n[1].map(f)":                                        {Code: api.CodeScriptError, Message: "ReferenceError: 'missing' is not defined", Line: 2, Stack: "at f (line 2)\nat line 4"},
		"async function main() {\n  null.x\n}\nmain()":                                    {Code: api.CodeScriptError, Message: "TypeError: cannot read property 'x' of null", Line: 2, Stack: "at main (line 2)\nat line 4"},
		"\n\nwarning('x', 5)":                                                             {Code: api.CodeScriptError, Message: "TypeError: warning: target must be an object, such as output", Line: 3, Stack: "at line 3"},
		"return {a: [() => 1]}":                                                           {Code: api.CodeInvalidOutput, Message: "result.a[0] is of the type function, which has no JSON form"},
		"return {a: Promise.resolve()}":                                                   {Code: api.CodeInvalidOutput, Message: "result.a is a Promise, which has no JSON form: await it"},
		"const a = [1]; a.push({a}); return a":                                            {Code: api.CodeInvalidOutput, Message: "result[1].a is a circular reference, which has no JSON form"},
		"let a = []; for (let i = 0; i < 512; i++) a = [a]; return a":                     {Code: api.CodeInvalidOutput, Message: "the result nests deeper than 512 levels"},
		"let a = [1]; for (let i = 0; i < 60; i++) a = [a, a, 'x'.repeat(999)]; return a": {Code: api.CodeOutputLimit, Message: "the result is larger than the limit of 10 MiB"},
		"new ArrayBuffer(2e9)":                                                            {Code: api.CodeMemoryLimit, Message: "the script needs more than its 128 MiB of memory"},
	} {
		require.Equal(t, &want, run(t, load(t, source), `0`).Error, source)
	}
}

func TestDeepRecursionOfAnyKindIsAStackError(t *testing.T) {
	for _, source := range []string{
		`const f = () => [1].map(f); f()`,
		`const o = {get x() { return this.x }}; o.x`,
		`JSON.parse("[".repeat(1e6))`,
		`let p = {}; for (let i = 0; i < 2e5; i++) p = new Proxy(p, {}); p.x`,
		`eval("(".repeat(1e6))`,
	} {
		cases.Want{Error: []api.Code{api.CodeScriptError}, Mentions: "stack"}.Check(t, run(t, load(t, source), `0`))
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]cases.Want{
		"let a = 1;\nlet b = ;":            {Line: 2, Mentions: "SyntaxError"},
		"if (json) {\n  return 1\n":        {Line: 2, Mentions: "ends too early"},
		"\nimport fs from 'fs'":            {Line: 2, Mentions: "cannot import"},
		"export default 1":                 {Line: 1, Mentions: "cannot import or export"},
		"}); for (;;); (function () {":     {Line: 1, Mentions: "SyntaxError"},
		"} function other() {":             {Mentions: "closes nothing"},
		strings.Repeat("(", 1<<20-2) + "1": {Line: 1, Mentions: "stack overflow"},
	} {
		_, err := quickJS(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
		var failure *api.Error
		require.ErrorAs(t, err, &failure, "%.40s", source)
		want.Error = []api.Code{api.CodeCompileError}
		want.Check(t, runtimes.Fail(failure))
	}
}

func TestLimits(t *testing.T) {
	for want, limits := range map[api.Code]api.Limits{
		api.CodeTimeout:       {TimeoutMS: 30, Fuel: 1 << 60},
		api.CodeFuelExhausted: {Fuel: 5000},
		api.CodeMemoryLimit:   {MemoryBytes: 1 << 20},
	} {
		source := `const kept = new Uint8Array(2 << 20); for (;;);`
		outcome := cases.RunOne(t, quickJS(t), source, runtimes.Item{Limits: limits})
		cases.Want{Error: []api.Code{want}}.Check(t, outcome)
	}
}

func TestGarbageWithCyclesDoesNotCountAsMemory(t *testing.T) {
	source := `for (let i = 0; i < 2000; i++) { const a = {bytes: new Uint8Array(1e5)}; a.self = a } return 1`
	outcome := cases.RunOne(t, quickJS(t), source, runtimes.Item{Limits: api.Limits{MemoryBytes: 16 << 20}})
	require.Nil(t, outcome.Error)
}

func TestCancellingStopsARunningItem(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	item := runtimes.Item{Data: []byte("0"), Limits: api.Limits{}.WithDefaults(), Yield: cancel}
	cases.Want{Error: []api.Code{api.CodeCancelled}}.Check(t, load(t, `for (;;);`).Run(ctx, &item))
}

func TestRandomnessAndFuelRepeatForTheSameSeedAndPosition(t *testing.T) {
	draw := func(seed uint64, index int64) api.Outcome {
		outcome := cases.RunOne(t, quickJS(t), `return [Math.random(), crypto.randomUUID()]`, runtimes.Item{Seed: seed, Index: index})
		outcome.CodeMS = 0
		return outcome
	}
	first := draw(1, 0)
	require.Regexp(t, `^\[0\.\d+,"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"\]$`, string(first.Output))
	require.Equal(t, first, draw(1, 0))
	for _, other := range []api.Outcome{draw(1, 1), draw(2, 0)} {
		require.NotEqual(t, first.Output[:12], other.Output[:12])
		require.NotEqual(t, first.Output[len(first.Output)-12:], other.Output[len(other.Output)-12:])
	}
}

func TestLogsSurviveAFailureAndAreCutBetweenCharacters(t *testing.T) {
	outcome := run(t, load(t, `
		const loop = {m: new Map([[1, [2n]]])}; loop.loop = loop;
		console.log("%s has %d%%", "leaf", "7", loop, undefined);
		console.error("two\nlines \ud800");
		for (let i = 0; i < 100; i++) console.log("🌱".repeat(1000));
		throw new Error("late")`), `0`)
	require.Equal(t, []string{`leaf has 7% {"m": Map {1 => [2n]}, "loop": [Circular]} undefined`, "two\nlines \ufffd"}, outcome.Logs[:2])
	last := len(outcome.Logs) - 1
	require.Equal(t, "[logs cut at 64 KiB]", outcome.Logs[last])
	require.Empty(t, strings.ReplaceAll(outcome.Logs[last-1], "🌱", ""))
	require.InDelta(t, api.MaxLogBytes-2, len(strings.Join(outcome.Logs[:last], "\n")), 2)
}

func TestWebGlobals(t *testing.T) {
	requireOutputs(t, map[string]string{
		`return ["", "a", "ab", "abc\xff"].map(s => [btoa(s), atob(btoa(s)) === s])`: `[["",true],["YQ==",true],["YWI=",true],["YWJj/w==",true]]`,
		`try { structuredClone([() => 1]) } catch (e) { return e.name }`:             `"DataCloneError"`,
		`try { btoa("€") } catch (e) { return e.name }`:                              `"InvalidCharacterError"`,
		`return new TextEncoder().encode("é\ud800")`:                                 `[195,169,239,191,189]`,
		`const d = new TextDecoder(), b = new TextEncoder().encode("\ufeffa🌱");
		 return d.decode(b.subarray(0, 6), {stream: true}) + "|" + d.decode(b.subarray(6))`: `"a|🌱"`,
		`try { new TextDecoder("utf-8", {fatal: true}).decode(Uint8Array.of(255)) } catch (e) { return e.name }`: `"TypeError"`,
		`const a = {d: new Date(0), m: new Map([[1, [2]]])}; a.a = a; const c = structuredClone(a);
		 return [c.a === c, c.m.get(1) !== a.m.get(1), c.d, c.m]`: `[true,true,"1970-01-01T00:00:00.000Z",{"1":[2]}]`,
		`const u = new URL("../b c?x=1+2&x=%C2%B5#h", "HTTPS://Bücher.example:443/a/z/");
		 return [u, u.origin, u.searchParams.getAll("x")]`: `["https://xn--bcher-kva.example/a/b%20c?x=1+2&x=%C2%B5#h","https://xn--bcher-kva.example",["1 2","µ"]]`,
		`const u = new URL("http://a.example/?b=1"); u.searchParams.set("q", "x&y"); u.port = 81;
		 return [u.href, [...u.searchParams.keys()], URL.canParse("nope")]`: `["http://a.example:81/?b=1&q=x%26y",["b","q"],false]`,
	})
}

func TestFetchGoesThroughTheItem(t *testing.T) {
	const source = `const r = await fetch("http://api.example/x", {method: "post", headers: {"X-A": "1"}, body: "µ"});
		return [r.ok, r.status, r.headers.get("Content-Type"), await r.json()]`
	var sent *api.FetchRequest
	outcome := cases.RunOne(t, quickJS(t), source, runtimes.Item{Fetch: func(_ context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
		sent = request
		return &api.FetchResponse{Status: 201, Headers: [][2]string{{"content-type", "a/b"}}, Body: []byte("{\n\"a\":1}")}, nil
	}})
	cases.Want{Output: []byte(`[true,201,"a/b",{"a":1}]`)}.Check(t, outcome)
	require.Equal(t, &api.FetchRequest{
		Method: "POST", URL: "http://api.example/x", Body: []byte("µ"),
		Headers: [][2]string{{"content-type", "text/plain;charset=UTF-8"}, {"x-a", "1"}},
	}, sent)

	failed := []api.Code{api.CodeScriptError}
	cases.Want{Error: failed, Line: 1, Mentions: "denied"}.Check(t, cases.RunOne(t, quickJS(t), source, runtimes.Item{}))

	outcome = cases.RunOne(t, quickJS(t), source, runtimes.Item{
		Limits: api.Limits{TimeoutMS: 300},
		Fetch: func(ctx context.Context, _ *api.FetchRequest) (*api.FetchResponse, error) {
			<-ctx.Done()
			return nil, errors.New("too slow")
		},
	})
	cases.Want{Error: []api.Code{api.CodeTimeout}}.Check(t, outcome)
	require.Less(t, outcome.CodeMS, 150.0, "the wait was billed")
}
