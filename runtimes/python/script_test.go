package python_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

func TestAScriptThatDoesNotCompileIsRefusedWithItsLine(t *testing.T) {
	for source, want := range map[string]api.Error{
		"x = 1\nif x\n    pass":          {Line: 2, Message: "SyntaxError: expected ':'"},
		"x = 1\n  y = 2":                 {Line: 2, Message: "IndentationError: unexpected indent"},
		"class A:\n    return 1":         {Line: 2, Message: "SyntaxError: 'return' outside function"},
		"import scipy\nyield 1":          {Line: 2, Message: "SyntaxError: 'yield' outside function"},
		"x = 1\ns = '\xff'":              {Line: 2, Message: "SyntaxError: (unicode error) 'utf-8' codec"},
		"x = '\x00'":                     {Message: "SyntaxError: source code string cannot contain null bytes"},
		strings.Repeat("(", 500_000):     {Message: "too complex to parse"},
		strings.Repeat("-", 9_000) + "1": {Message: "MemoryError: Parser stack overflowed"},
	} {
		_, err := runtime(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
		var failure *api.Error
		require.ErrorAs(t, err, &failure)
		require.Equal(t, api.CodeCompileError, failure.Code, failure.Message)
		require.Contains(t, failure.Message, want.Message)
		require.Equal(t, want.Line, failure.Line, failure.Message)
	}
}

func TestATracebackHasOnlyTheAuthorsLines(t *testing.T) {
	failure := run(t, `def parse(text):
    return json_module.loads(text)
try:
    parse('{')
except ValueError as error:
    raise RuntimeError('bad µ') from error`).Error
	require.Equal(t, "RuntimeError: bad µ", failure.Message)
	require.Equal(t, 6, failure.Line)
	require.Equal(t, `Traceback (most recent call last):
  File "script.py", line 4, in <module>
    parse('{')
  File "script.py", line 2, in parse
    return json_module.loads(text)
JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 (char 1)

That led to another exception:

Traceback (most recent call last):
  File "script.py", line 6, in <module>
    raise RuntimeError('bad µ') from error
RuntimeError: bad µ`, failure.Stack)
}

func TestRunawayRecursionInCIsAnErrorWithALine(t *testing.T) {
	for _, source := range []string{
		"import functools, sys\nsys.setrecursionlimit(10**6)\nf = functools.cache(lambda n: f(n + 1))\nf(0)",
		"a = []\nfor _ in range(10**5): a = [a]\nrepr(a)",
		"import re\n\nre.compile('(' * 5000 + ')' * 5000)",
	} {
		failure := run(t, source).Error
		require.NotNil(t, failure, source)
		require.Contains(t, failure.Message, "RecursionError", source)
		require.Equal(t, 3, failure.Line, source)
	}
}

func TestACrashInCompiledCodeHasTheScriptsLine(t *testing.T) {
	failure := run(t, `view = np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (2**30,))
return view.sum()`).Error
	require.Equal(t, "SystemError: compiled code crashed when _sum called it", failure.Message)
	require.Equal(t, 2, failure.Line)
}

func TestPrintsAndWarningsAreCaptured(t *testing.T) {
	outcome := run(t, `import sys, warnings
print('a', 1)
print('half \ud800', file=sys.stderr, end='')
warnings.warn('careful')
return {'ratios': np.array([1.0, 0.0]) / 0}`)
	require.Equal(t, []string{"a 1", "half \uFFFD"}, outcome.Logs)
	require.Equal(t, []string{
		"UserWarning: careful (line 4)",
		"RuntimeWarning: divide by zero encountered in divide (line 5)",
		"RuntimeWarning: invalid value encountered in divide (line 5)",
		"result.ratios[0] and 1 more are NaN, infinite or NA, and became null",
	}, outcome.Warnings)
}

func TestContextIsReadOnlyAndItsCopiesAreNot(t *testing.T) {
	outcome := cases.RunOne(t, runtime(t), `import copy
refused = 0
for change in (lambda: ctx.update(a=1), lambda: ctx.pop('a'), lambda: ctx['a'].append(1), lambda: ctx['a'].sort(),
               lambda: ctx['a'][0].setdefault('c'), lambda: ctx['a'].__iadd__([1]), lambda: ctx['a'].__delitem__(0)):
    try:
        change()
    except TypeError:
        refused += 1
mine = copy.deepcopy(ctx)
mine['a'][0]['b'] += 1
return [refused, ctx == {'a': [{'b': 1}]}, json_module.dumps(ctx), mine, ctx | {'a': ctx['a'] + [2]}]`,
		runtimes.Item{Context: []byte(`{"a": [{"b": 1}]}`)})
	require.Nil(t, outcome.Error)
	cases.EqualJSON(t, `[7, true, "{\"a\": [{\"b\": 1}]}", {"a": [{"b": 2}]}, {"a": [{"b": 1}, 2]}]`, string(outcome.Output))
}

func TestRandomnessDiffersByItemAndRepeatsOnReplay(t *testing.T) {
	script := load(t, `import random, uuid
return [random.random(), random.gauss(), str(uuid.uuid4()), np.random.rand(), np.random.randn(), np.random.default_rng().random()]`)
	draw := func(seed uint64, index int64) (values []any) {
		outcome := script.Run(t.Context(), &runtimes.Item{Data: []byte("0"), Limits: api.Limits{}.WithDefaults(), Seed: seed, Index: index})
		require.NoError(t, json.Unmarshal(outcome.Output, &values), outcome.Error)
		return values
	}
	first := draw(1, 0)
	require.Equal(t, first, draw(1, 0))
	for _, other := range [][]any{draw(1, 1), draw(2, 0)} {
		for i := range first {
			require.NotEqual(t, first[i], other[i], "generator %d", i)
		}
	}
	// These are what any CPython and numpy give for the same seeds.
	require.JSONEq(t, `[0.13436424411240122, 0.417022004702574, [37, 12, 72], 4720721261117928063]`,
		output(t, "import random\nrandom.seed(1)\nnp.random.seed(1)\nfirst = np.random.rand()\nnp.random.seed(1)\n"+
			"return [random.random(), first, np.random.randint(100, size=3), np.random.default_rng(1).integers(2**63)]"))
}

func TestSetOrderIsTheSameInEveryImage(t *testing.T) {
	const words = "return set('the quick brown fox jumps over a lazy dog'.split())"
	require.Equal(t, output(t, words), output(t, "import numpy\n"+words))
}

func TestAnEchoGivesBackAnyJSON(t *testing.T) {
	script := load(t, "return json")
	echo := func(text string) string {
		outcome := script.Run(t.Context(), &runtimes.Item{Data: []byte(text), Limits: api.Limits{}.WithDefaults()})
		require.Nil(t, outcome.Error, text)
		return string(outcome.Output)
	}
	for _, text := range []string{
		"null", "[1.0,-0.0,1e+21,100000000000000000000.0,5e-324]", strings.Repeat("9", 5000), "-9223372036854775808",
		`{"":"","a\u0000b":"😀"}`, strings.Repeat("[", api.MaxJSONDepth) + strings.Repeat("]", api.MaxJSONDepth),
	} {
		require.Equal(t, text, echo(text))
	}
	require.JSONEq(t, `{"a":[],"b":"\ufffd/"}`, echo(" { \"a\" : 1 , \"a\" : [ ] ,\n\"b\":\"\\ud800\\/\" } "))
	rng := rand.New(rand.NewPCG(5, 5))
	for range 300 {
		text, err := json.MarshalIndent(randomValue(rng, 4), "", strings.Repeat(" ", rng.IntN(2)))
		require.NoError(t, err)
		cases.EqualJSON(t, string(text), echo(string(text)))
	}
}

func TestRecordsThatLookAlikeKeepTheirOwnKeys(t *testing.T) {
	script := load(t, `import gc
same = [list(mine.items()) == list(theirs.items()) for mine, theirs in zip(json, json_module.loads(ctx['text']), strict=True)]
for at, record in enumerate(json):
    record.update({at: at for at in range(at)}, own=at)
return all(same) and all(record['own'] == at and record.get(at) is None for at, record in enumerate(json)) and all(
    gc.is_tracked(record) for record in json if isinstance(record.get('a'), (list, dict)))`)
	keys := []string{`a`, `ab`, ``, `a\\b`, `a\b`, `a\"`, `a\":1,\"ab`, `é`, `\u0061`}
	values := []string{`1`, `"x"`, `{}`, `{"a":1}`, `{"a":[{"ab":2}]}`, `[{"a":1},{"a":2}]`}
	rng := rand.New(rand.NewPCG(9, 9))
	records, names := make([]string, 400), []string{}
	for i := range records {
		if rng.IntN(2) == 0 {
			names = append(names[:rng.IntN(len(names)+1)], keys[rng.IntN(len(keys))])
		}
		var members []string
		for _, name := range names {
			members = append(members, `"`+name+`":`+values[rng.IntN(len(values))])
		}
		records[i] = "{" + strings.Join(members, ",") + "}"
	}
	text := "[" + strings.Join(records, ",") + "]"
	context, err := json.Marshal(map[string]string{"text": text})
	require.NoError(t, err)
	outcome := script.Run(t.Context(), &runtimes.Item{Data: []byte(text), Context: context, Limits: api.Limits{}.WithDefaults()})
	require.Nil(t, outcome.Error)
	require.Equal(t, "true", string(outcome.Output))
}

func randomValue(rng *rand.Rand, depth int) any {
	switch kind := rng.IntN(5 + min(depth, 1)*3); kind {
	case 0:
		return []any{nil, true, false}[rng.IntN(3)]
	case 1:
		return rng.Int64() >> rng.IntN(64) * int64(1-2*rng.IntN(2))
	case 2:
		return rng.NormFloat64() * math.Pow10(rng.IntN(40)-20)
	case 3, 4:
		return randomText(rng)
	case 5:
		list := make([]any, rng.IntN(1+600>>(2*depth)))
		for i := range list {
			list[i] = randomValue(rng, depth-1)
		}
		return list
	default:
		object := map[string]any{}
		for range rng.IntN(8) {
			object[randomText(rng)] = randomValue(rng, depth-1)
		}
		return object
	}
}

func randomText(rng *rand.Rand) string {
	alphabet := []rune("ab\"\\\n\x00é€😀")[:2+rng.IntN(8)]
	text := make([]rune, rng.IntN(6))
	for i := range text {
		text[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(text)
}

func TestHelperVectors(t *testing.T) {
	script := load(t, `import builtins
result = getattr(builtins, json['helper'])(*json['args'])
return json['args'][1] if json['target_after'] else result`)
	for _, vector := range cases.LoadHelpers(t) {
		data, err := json.Marshal(vector)
		require.NoError(t, err)
		outcome := script.Run(t.Context(), &runtimes.Item{Data: data, Limits: api.Limits{}.WithDefaults()})
		require.Nil(t, outcome.Error, "%s%s", vector.Helper, vector.Args)
		if vector.TargetAfter != nil {
			vector.Want = vector.TargetAfter
		}
		vector.Check(t, outcome.Output)
	}
}

func TestHelpersTakePythonsOwnValues(t *testing.T) {
	for call, want := range map[string]string{
		"MathMEAN(np.arange(4))":                              "1.5",
		"MathSUM((1, np.float32(2), None, '3'))":              "6",
		"MathMAX(pd.Series([1, pd.NA, 2], dtype='Int64'))":    "2",
		"MathROUND(1.2345, digits=np.int64(3))":               "1.235",
		"list(range(9))[ArrayRange(3)[2]]":                    "2",
		"ArrayZip(range(2), np.array([5, 6]))":                "[[0,5],[1,6]]",
		"MathPOLYREG(np.array([[0, 1], [1, 3]]), 1)['error']": "0",
	} {
		require.JSONEq(t, want, output(t, "return MathROUND("+call+", 9) if isinstance("+call+", float) else "+call), call)
	}
	failure := run(t, "x = 1\nMathPOLYREG([[1, 2]], 'two')").Error
	require.Contains(t, fmt.Sprint(failure), "line 2: ValueError: MathPOLYREG: degree")
}

func TestFilesCanBeReadAndNotChanged(t *testing.T) {
	require.JSONEq(t, `[["python","usr"], "TZif", "TZif", true,
		["EROFS","EROFS","EROFS","EROFS","ENOENT","EISDIR","ENOTDIR","ENAMETOOLONG","EMFILE"]]`, output(t, `import errno, os
zone = '/usr/share/zoneinfo/UTC'
def code(act):
    try:
        act()
    except OSError as error:
        return errno.errorcode[error.errno]
with open('/../..' + zone, 'rb', buffering=0) as file:
    head = file.read(4).decode()
    size = file.seek(0, os.SEEK_END)
    file.seek(-size, os.SEEK_CUR)
    again = file.read(4).decode()
return [os.listdir('/..'), head, again, size == os.path.getsize(zone), [code(act) for act in (
    lambda: open(zone, 'r+'), lambda: open('new', 'w'), lambda: os.mkdir('/d'), lambda: os.remove(zone), lambda: open('/etc/passwd'),
    lambda: open('/usr'), lambda: os.listdir(zone), lambda: os.stat('a/' * 3000), lambda: [os.open(zone, os.O_RDONLY) for _ in range(999)])]]`))
}
