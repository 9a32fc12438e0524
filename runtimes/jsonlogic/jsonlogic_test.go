package jsonlogic_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/jsonlogic"
	"github.com/petri-run/petri/test/cases"
)

func run(t testing.TB, rule, data string) api.Outcome {
	t.Helper()
	return cases.RunOne(t, jsonlogic.New(), rule, runtimes.Item{Data: []byte(data)})
}

func TestSharedCases(t *testing.T) {
	for _, c := range cases.Load(t, "jsonlogic") {
		t.Run(c.Name, func(t *testing.T) { c.Run(t, jsonlogic.New()) })
	}
}

// examples are a rule, data and the exact result. They also seed the fuzzer.
var examples = [][3]string{
	{`{"var":""}`, " { \"a\" : [ 1.50 , 1e999 , \"x y\" ] ,\r\n\"b\":{}}\n", `{"a":[1.50,1e999,"x y"],"b":{}}`},
	{`{"var":""}`, `{"\ud800":["\ud83d\ude00\u0000\udc00"]}`, `{"�":["😀\u0000�"]}`},
	{`{"var":"é"}`, `{"\u00e9":"a\"b\\"}`, `"a\"b\\"`},
	{`{"var":"a"}`, `{"a":1,"a":2}`, `2`},
	{`[{"var":"a.length"},{"var":"s.length"},{"var":"a.01"},{"var":"a.1.0"}]`, `{"a":[0,[7],2],"s":"é😀"}`, `[3,2,null,7]`},
	{`[{"var":["a",1]},{"var":["b",1]},{"var":["a.c",1]}]`, `{"a":null}`, `[null,1,1]`},
	{`{"var":{"cat":["a",".",0]}}`, `{"a":[5]}`, `5`},
	{`[{"exists":"a"},{"exists":["a","b"]},{"??":[{"val":"a"},3]}]`, `{"a":null}`, `[true,false,3]`},
	{`{"missing":[["a","b","c"]]}`, `{"a":0,"b":""}`, `["b","c"]`},
	{`{"missing_some":[2,["a","b","c"]]}`, `{"a":1}`, `["b","c"]`},
	{`{"-":{"var":"x"}}`, `{"x":4}`, `-4`},
	{`{"merge":[{"+":{"-":"2"}},{"merge":1},{"val":{"cat":"x"}}]}`, `{"x":4}`, `[-2,1,4]`},
	{`[{"+":[0.1,0.2]},{"*":[1e21,1]},{"/":[1,1e7]},{"%":[-8,3]},{"%":[5.5,2]},{"-":0}]`, `0`, `[0.30000000000000004,1e+21,1e-7,-2,1.5,0]`},
	{`{"+":[9007199254740991,2]}`, `0`, `9007199254740993`},
	{`{"+":[" +009007199254740993 ",0]}`, `0`, `9007199254740993`},
	{`[{"/":[18014398509481986,2]},{"/":[1,18014398509481984]}]`, `0`, `[9007199254740993,5.551115123125783e-17]`},
	{`[{"==":[9007199254740993,9007199254740992]},{">":[9007199254740993,9007199254740992.0]}]`, `0`, `[false,true]`},
	{`{"in":[{"var":""},[9007199254740992,"9007199254740993"]]}`, `9007199254740993`, `false`},
	{`{"max":{"var":""}}`, `[-9007199254740993,-9007199254740992]`, `-9007199254740992`},
	{`{"cat":[1.50,9007199254740993,null,true,[1,[2,null]],{}]}`, `0`, `"1.59007199254740993true1,2,[object Object]"`},
	{`[{"==":[{"var":"x"},"a"]},{"!=":[{"var":"o"},null]},{"<":[null,"a"]},{"<":[null,"1"]}]`, `{"o":{}}`, `[false,true,false,true]`},
	{`[{"substr":["aé😀z",1,2]},{"substr":["aé😀z",-2]},{"substr":["abc",1,-9]},{"substr":["abc",1e30]}]`, `0`, `["é😀","😀z","",""]`},
	{`[{"in":["b","abc"]},{"in":["",""]},{"in":[null,"abc"]},{"in":[1,null]}]`, `0`, `[true,true,false,false]`},
	{`{"!!":{"var":""}}`, `[0]`, `true`},
	{`{"if":[false,1,{"and":[1,""]},2,{"or":[0,"c"]}]}`, `0`, `"c"`},
	{`{"map":[{"var":"a"},[{"val":[[1],"index"]},{"val":[[2],"k"]},{"val":[]}]]}`, `{"a":[7,8],"k":1}`, `[[0,1,7],[1,1,8]]`},
	{`{"filter":[{"var":""},{"some":[{"var":""},{">":[{"var":""},1]}]}]}`, `[[1],[1,2],[]]`, `[[1,2]]`},
	{`[{"all":[[],true]},{"all":[[1],true]},{"none":[[0],{"var":""}]}]`, `0`, `[false,true,true]`},
	{`{"reduce":[[2,3],{"*":[{"var":"current"},{"var":"accumulator"}]}]}`, `0`, `6`},
	{`{"reduce":[[1,2],{"var":""},0]}`, `0`, `{"current":2,"accumulator":{"current":1,"accumulator":0}}`},
	{`{"map":[[{"merge":[1,2,3]}],[{"merge":[{"var":""},4]},{"merge":[{"var":""},5]},{"var":""}]]}`, `0`, `[[[1,2,3,4],[1,2,3,5],[1,2,3]]]`},
	{`{"map":[[{"cat":["a","b"]}],[{"cat":[{"var":""},"c"]},{"cat":[{"var":""},"d"]},{"var":""}]]}`, `0`, `[["abc","abd","ab"]]`},
	{`{"try":[{"map":[[1],{"/":[1,0]}]},[{"val":"type"},{"val":[[2],"k"]}]]}`, `{"k":1}`, `["NaN",1]`},
	{`[{"try":[{"map":[[1],{"throw":"x"}]},0]},{"var":"k"}]`, `{"k":1}`, `[0,1]`},
	{`{"eachKey":{"total":{"+":[1,2]},"tag":{"preserve":{"var":"x"}}}}`, `0`, `{"total":3,"tag":{"var":"x"}}`},
	{`{"min":1, "max":{"unit":"m"}}`, `0`, `{"min":1,"max":{"unit":"m"}}`},
	{`{"log":{"ctx":""}}`, `0`, `{}`},
	{"\uFEFF{\"!\": 0}\r\n", `0`, `true`},
}

func TestExamples(t *testing.T) {
	for _, example := range examples {
		got := run(t, example[0], example[1])
		require.Nil(t, got.Error, example[0])
		assert.Equal(t, example[2], string(got.Output), example[0])
	}
}

func TestContextIsReadFromAnyScope(t *testing.T) {
	got := cases.RunOne(t, jsonlogic.New(), `{"map":[{"var":""},{"*":[{"var":""},{"ctx":"rates.eur"},{"ctx":["scale",10]}]}]}`,
		runtimes.Item{Data: []byte(`[1,2]`), Context: []byte(` {"rates":{"eur":3}}`)})
	require.Equal(t, `[30,60]`, string(got.Output))
}

func TestScriptErrorsNameTheCauseAndLine(t *testing.T) {
	for rule, message := range map[string]string{
		`{"+":[1,"1_0"]}`:      `NaN: "+" needs a number, not "1_0"`,
		`{"<":[1,[]]}`:         `NaN: "<" needs a number, not an array`,
		`{"%":[1,0]}`:          `NaN: "%" divides by zero`,
		`{"*":[1e200,1e200]}`:  `NaN: "*" gives a number too large for a double`,
		`{"max":[]}`:           `Invalid Arguments: "max" needs at least one argument`,
		`{"==":[1]}`:           `Invalid Arguments: "==" needs at least 2 arguments`,
		`{"if":1}`:             `Invalid Arguments: "if" needs its arguments in square brackets`,
		`{"map":["a",1]}`:      `Invalid Arguments: "map" needs an array, not a string`,
		`{"throw":"too dear"}`: `too dear`,

		`{"throw":{"preserve":{"code":7}}}`:             `{"code":7}`,
		`{"+":[1,` + strings.Repeat("9", 1001) + `]}`:   `NaN: "+" takes integers of at most 1000 digits`,
		`{"throw":"` + strings.Repeat("€", 2000) + `"}`: strings.Repeat("€", api.MaxMessageBytes/3),
	} {
		assert.Equal(t, &api.Error{Code: api.CodeScriptError, Message: message, Line: 2}, run(t, "[0,\n"+rule+"]", "0").Error)
	}
}

func TestFaultyRulesAreRefused(t *testing.T) {
	for _, c := range []struct {
		rule, mentions string
		line           int
	}{
		{"{\"if\": [true, 1,\n{\"sum\": []}]}", `unknown operator "sum"`, 2},
		{"{\"+\": [1,\n\n]}", "not valid JSON", 3},
		{"{\"var\": 1,\n\"var\": 2}", "duplicate", 2},
		{"{\"ok\": true,\n\"total\": [{\"var\": \"a\"}]}", `{"eachKey": ...}`, 2},
		{`{"eachKey": []}`, "needs an object", 1},
		{"", "is missing", 0},
		{"1 2", "more follows", 0},
		{"\"\xff\"", "UTF-8", 0},
		{strings.Repeat("[", 513) + strings.Repeat("]", 513), "512 levels", 0},
		{strings.Repeat("[", 1<<20), "depth", 1},
	} {
		_, err := jsonlogic.New().Load(t.Context(), []byte(c.rule), api.Limits{}.WithDefaults())
		var failure *api.Error
		require.ErrorAs(t, err, &failure, "%.40s", c.rule)
		assert.Equal(t, api.CodeCompileError, failure.Code)
		assert.Contains(t, failure.Message, c.mentions)
		assert.Equal(t, c.line, failure.Line, failure.Message)
	}
}

func TestIntegerArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a, b := big.NewInt(int64(random.Uint64())>>random.IntN(40)), big.NewInt(int64(random.Uint64())>>random.IntN(64)|1)
		product := new(big.Int).Mul(a, b)
		got := run(t, `[{"+":{"var":""}},{"-":{"var":""}},{"*":{"var":""}},{"%":{"var":""}},`+
			`{"/":[{"*":{"var":""}},{"var":1}]},{"<":[{"var":0},{"var":1}]}]`, fmt.Sprintf("[%v,%v]", a, b))
		require.Equal(t, fmt.Sprintf("[%v,%v,%v,%v,%v,%v]",
			new(big.Int).Add(a, b), new(big.Int).Sub(a, b), product, new(big.Int).Rem(a, b), a, a.Cmp(b) < 0), string(got.Output))
	}
}

func TestDecimalsAreCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		decimal := strconv.FormatFloat(random.NormFloat64()*1e4, 'f', random.IntN(14), 64)
		want, err := strconv.ParseFloat(decimal, 64)
		require.NoError(t, err)
		got, err := strconv.ParseFloat(string(run(t, `{"*":[{"var":""},1]}`, decimal).Output), 64)
		require.NoError(t, err)
		require.Equal(t, want, got, decimal)
	}
}

func TestItemsShareNothing(t *testing.T) {
	limits := api.Limits{}.WithDefaults()
	script, err := jsonlogic.New().Load(t.Context(), []byte(`{"merge":[[0],{"log":{"var":"a"}},{"ctx":"b"}]}`), limits)
	require.NoError(t, err)
	outcomes := make([]api.Outcome, 400)
	var group sync.WaitGroup
	for i := range outcomes {
		group.Go(func() {
			item := runtimes.Item{Data: fmt.Appendf(nil, `{"a":"%d"}`, i), Limits: limits}
			if i%2 == 0 {
				item.Context = []byte(`{"b":true}`)
			}
			outcomes[i] = script.Run(t.Context(), &item)
			clear(item.Data)
		})
	}
	group.Wait()
	for i, got := range outcomes {
		require.Equal(t, fmt.Sprintf(`[0,"%d",%s]`, i, []string{"true", "null"}[i%2]), string(got.Output))
		require.Equal(t, []string{strconv.Itoa(i)}, got.Logs)
	}
}
