package javascript_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

func TestShortCutsAgreeWithTheEngineOnRandomCases(t *testing.T) {
	shared, err := os.ReadFile("testdata/compare.js")
	require.NoError(t, err)
	for _, name := range []string{"programs.js", "regexps.js", "values.js"} {
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile("testdata/" + name)
			require.NoError(t, err)
			item := runtimes.Item{Data: []byte(`{"seed":1,"rounds":600}`), Limits: api.Limits{TimeoutMS: api.MaxTimeoutMS}}
			outcome := cases.RunOne(t, quickJS(t), string(shared)+string(source), item)
			require.Nil(t, outcome.Error)
			var report struct {
				Compared, Thrown int
				Wrong            []map[string]string
			}
			require.NoError(t, json.Unmarshal(outcome.Output, &report))
			require.Empty(t, report.Wrong)
			require.Less(t, report.Thrown, report.Compared/10, "the cases test little but errors")
		})
	}
}

// The interpreter's short cuts must agree with the general code, which boxed operands reach.
func TestFastArithmeticAgreesWithTheGeneralCase(t *testing.T) {
	requireOutputs(t, map[string]string{`
		const values = [0, -0, 1, -1, 7, -7, 31, 32, 0.5, -2.5, 46341, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 2 ** 53 + 2, -(2 ** 40) - 0.5, 2 ** 63, NaN, Infinity];
		const wrong = [];
		for (const op of ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>", "==", "!=", "<", "<=", ">", ">=", "===", "!=="]) {
			const plain = Function("a", "b", "return a " + op + " b");
			const branching = Function("a", "b", "if (a " + op + " b) return true; return false");
			const general = op.includes("=") && "=!".includes(op[0]) ? Function("a", "b", "return a " + op.slice(0, 2) + " +b") : plain;
			for (const a of values) for (const b of values) {
				const want = general(new Number(a), new Number(b));
				if (!Object.is(plain(a, b), want) || branching(a, b) !== !!want) wrong.push([a, op, b]);
			}
		}
		for (const a of values) {
			let up = a, down = a, before = a;
			up++; down--; ++before;
			if (![up, before].every(v => Object.is(v, new Number(a) + 1)) || !Object.is(down, new Number(a) - 1)) wrong.push(a);
		}
		return wrong`: `[]`})
}

func TestShortCutsInBuiltInsKeepTheirCorners(t *testing.T) {
	requireOutputs(t, map[string]string{
		`return ["ab c".match(/[a-z]*/g), "µ🌱b".match(/./gu), "aab a".match(/a/gy), "x".match(/a/g)]`:                             `[["ab","","c",""],["µ","🌱","b"],["a","a"],null]`,
		`const r = /a/g; let calls = 0; r.exec = () => calls++ ? null : ["z"]; return "aaa".match(r)`:                             `["z"]`,
		`RegExp.prototype.exec = () => null; return [/a/.test("a"), "a".replace(/a/, "b"), "bab".split(/a/)]`:                     `[false,"a",["bab"]]`,
		`Object.defineProperty(RegExp.prototype, "global", {value: false}); return /a/g.flags`:                                    `""`,
		`Object.prototype.toJSON = () => 1; return JSON.stringify({a: 2})`:                                                        `"1"`,
		`const o = {a: {toJSON() { delete o.b; o.c = 4; return 1 }}, b: 2, c: 3}; return o`:                                       `{"a":1,"c":4}`,
		`const a = [1, 2, 3], seen = []; for (const x of a) seen.push(x, a.pop()); return seen`:                                   `[1,3,2,2]`,
		`Object.getPrototypeOf([].values()).next = () => ({done: true}); const [a] = [1]; return [a]`:                             `[null]`,
		`for (let i = 0; i < 1000; i++) ({})["k".repeat(2e5) + i] = i; return 1`:                                                  `1`,
		`const copy = {...Object.freeze({a: 1})}; copy.a = 2; return copy`:                                                        `{"a":2}`,
		`return [Object.keys({b: 1, 7: 2}), Object.keys({b: 1, 4294967294: 2})]`:                                                  `[["7","b"],["4294967294","b"]]`,
		`const a = Object.freeze([1]); try { a.push(2) } catch (e) { return [e.name, a] }`:                                        `["TypeError",[1]]`,
		`const a = [1]; a.length = 3; return [a.push(2), a]`:                                                                      `[4,[1,null,null,2]]`,
		`Object.defineProperty(Array.prototype, 0, {set(v) { this.got = v }}); const a = []; return [a.push(7), a.length, a.got]`: `[1,1,7]`,
		`return ["aZ[@".toUpperCase(), "aZ[@".toLowerCase(), "ß".toUpperCase()]`:                                                  `["AZ[@","az[@","SS"]`,
		`const o = {get a() { return 1 }, set b(v) { this.c = v }}; o.b = 2; Object.freeze(o).c = 3; return [o.a, o.c]`:           `[1,2]`,
	})
}

func TestAVariableCannotBeUsedBeforeItsDeclaration(t *testing.T) {
	for _, use := range []string{"v = 1", "v = json + 1", "json = v = 1", "v++", "v", "1 + v", "json.k = v", "[v]", "!v", "v === null"} {
		for _, form := range []string{"%s", "(() => { %s })()"} {
			source := "json = {};\n" + fmt.Sprintf(form, use) + ";\nlet v"
			failure := run(t, load(t, source), `0`).Error
			require.NotNil(t, failure, source)
			require.Equal(t, "ReferenceError: v is not initialized", failure.Message, source)
		}
	}
}
