package r_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/cases"
)

// gives checks the exact text of the value of each R expression.
func gives(t *testing.T, data string, want map[string]string) {
	t.Helper()
	for expression, text := range want {
		t.Run(expression, func(t *testing.T) { require.Equal(t, text, output(t, run(t, "return({"+expression+"})", data))) })
	}
}

func TestValuesTakeTheirJSONShapes(t *testing.T) {
	gives(t, "{}", map[string]string{
		`list(z = 1, a = 2L, m = NULL)`:                    `{"z":1,"a":2,"m":null}`,
		`c(0.1 + 0.2, 1e21, 5e-324, -0, 2^53)`:             `[0.30000000000000004,1e+21,5e-324,-0,9007199254740992]`,
		`list(1:3, as.character(1:2), sort(c(2, 1)))`:      `[[1,2,3],["1","2"],[1,2]]`,
		`list(I("a"), character(), list(), c(a = 1, b=2))`: `[["a"],[],[],[1,2]]`,
		`factor(c("b", NA, "a"))`:                          `["b",null,"a"]`,
		`matrix(1:6, 2)`:                                   `[[1,3,5],[2,4,6]]`,
		`list(matrix(1), matrix(0, 2, 0))`:                 `[[[1]],[[],[]]]`,
		`array(1:8, c(2, 2, 2))`:                           `[[[1,5],[3,7]],[[2,6],[4,8]]]`,
		`table(c("x", "y", "x"))`:                          `{"x":2,"y":1}`,
		`data.frame(n = 1:2, f = factor(c("u", NA)))`:      `[{"n":1,"f":"u"},{"n":2,"f":null}]`,
		`data.frame(n = 1:3)[3, , drop = FALSE]`:           `[{"n":3}]`,
		`data.frame(n = 1)[0, , drop = FALSE]`:             `[]`,
		`data.frame(n = 1, row.names = "first")`:           `[{"n":1,"_row":"first"}]`,
		`model.frame(y ~ x, list(x = 1:2, y = 3:4))`:       `[{"y":3,"x":1},{"y":4,"x":2}]`,
		`d <- data.frame(l = I(list(1:2, "a"))); d$m <- diag(2); d$d <- data.frame(k = 3:4); d`: `[{"l":[1,2],"m":[1,0],"d":{"k":3}},{"l":"a","m":[0,1],"d":{"k":4}}]`,
		`list(a = 1, a = 2, 3, 4)`:                                   `{"a":1,"a.1":2,"":3,"4":4}`,
		`as.Date("2024-02-29")`:                                      `"2024-02-29"`,
		`as.POSIXct("2024-07-01 12:00:00.25", "Europe/Amsterdam")`:   `"2024-07-01T10:00:00.25Z"`,
		`list(t = strptime("2024-01-01", "%F", "America/New_York"))`: `{"t":"2024-01-01T05:00:00Z"}`,
		`list(e = list2env(list(b = 1, a = NULL)), n = new.env())`:   `{"e":{"a":null,"b":1},"n":{}}`,
		`c(iconv("é", "UTF-8", "latin1"), "\xff", "\"\n")`:           "[\"é\",\"\uFFFD\",\"\\\"\\n\"]",
	})
}

func TestInputTakesItsRShapes(t *testing.T) {
	const data = `{"n":[1,null],"s":["a",null],"b":[null,true],"none":[],"mixed":[1,"a"],"rows":[[1],[2,3]],"k":1,"k":[2,3],"text":"µ\u0000\ud800"}`
	gives(t, data, map[string]string{
		`identical(json[1:3], list(n = c(1, NA), s = c("a", NA), b = c(NA, TRUE)))`: `true`,
		`c(sum(json$none), length(json$none))`:                                      `[0,0]`,
		`identical(json$mixed, list(1, "a")) && is.list(json$rows)`:                 `true`,
		`list(json$k, length(json))`:                                                `[[2,3],8]`,
		`list(nchar(json$text), toupper(json$text))`:                                "[3,\"Μ\\u0000\uFFFD\"]",
		`identical(json, data) && identical(json, input_data)`:                      `true`,
		`ctx`: `{}`,
	})
}

func TestBigIntegersKeepTheirDigitsAndRefuseArithmetic(t *testing.T) {
	const data = `{"id":9007199254740993,"next":9007199254740992,"safe":9007199254740991,"all":[1,-123456789012345678901234567890]}`
	gives(t, data, map[string]string{
		`json`: data,
		`list(paste0("#", json$id), format(json$id), capture.output(json$id))`: `["#9007199254740993","9007199254740993","[1] 9007199254740993"]`,
		"c(json$id == json$`next`, json$`next` == 2^53, json$id != 1)":         `[false,true,true]`,
		`list(json$safe - 1, c(json$id, 1), data.frame(id = json$id, n = 1:2))`: `[9007199254740990,[9007199254740993,1],` +
			`[{"id":9007199254740993,"n":1},{"id":9007199254740993,"n":2}]]`,
	})
	for _, use := range []string{"json$id + 1", "json$id > 1", "max(json$id)", "sqrt(json$id)", "sort(c(json$id, 1))", "mean(json$id)"} {
		cases.Want{Error: []api.Code{api.CodeScriptError}, Mentions: "beyond 2^53", Line: 1}.Check(t, run(t, use, data))
	}
}

func TestGapsBecomeNullWithAWarning(t *testing.T) {
	outcome := run(t, `list(a = c(1, NaN), b = list(c = -Inf), d = NA_character_, many = rep(NA, 100))`, "{}")
	require.True(t, strings.HasPrefix(output(t, outcome), `{"a":[1,null],"b":{"c":null},"d":null,"many":[null,`))
	require.Equal(t, []string{
		"result$a[2] is NaN, and was written as null", "result$b$c is -Inf, and was written as null", "result$d is NA, and was written as null",
	}, outcome.Warnings[:3])
	require.Equal(t, "more values were written as null", outcome.Warnings[len(outcome.Warnings)-1])
}

func TestWhatHasNoJSONFormIsInvalidOutput(t *testing.T) {
	for source, message := range map[string]string{
		`list(a = list(1, sum))`:                                                  "result$a[2] is a function",
		`list(fit = lm(mpg ~ wt, mtcars))`:                                        "result$fit$call is a call or formula",
		`list(z = 1i)`:                                                            "complex",
		`list(r = as.raw(1))`:                                                     "raw vector",
		`list(d = .Date(1e9))`:                                                    "outside the years",
		`e <- new.env(); e$self <- e; list(e = e)`:                                "deeper than 512",
		`x <- 1; for (i in 1:513) x <- list(x); x`:                                "deeper than 512",
		`list(x = structure("1,2", class = "big_integer"))`:                       "digits",
		`list(f = structure(5L, levels = "a", class = "factor"))`:                 "without a level",
		`list(d = structure(list(a = 1), class = "data.frame", row.names = 1:3))`: "shorter",
	} {
		t.Run(source, func(t *testing.T) {
			cases.Want{Error: []api.Code{api.CodeInvalidOutput}, Mentions: message}.Check(t, run(t, source, "{}"))
		})
	}
}

func randomJSON(random *rand.Rand, depth int) any {
	scalars := []func() any{
		func() any { return nil },
		func() any { return random.IntN(2) == 0 },
		func() any { return random.Int64() >> random.IntN(64) },
		func() any { return math.Ldexp(random.NormFloat64(), random.IntN(1000)-990) },
		func() any {
			return []string{"", "NA", "a\x00b", "\uFDD0\uFDD1\x00", "µ😀", "\\\"\n", "names"}[random.IntN(7)]
		},
	}
	if depth == 0 || random.IntN(4) == 0 {
		return scalars[random.IntN(len(scalars))]()
	}
	array, object, kind := []any{}, map[string]any{}, scalars[random.IntN(len(scalars))]
	for range random.IntN(4) {
		object[scalars[4]().(string)] = randomJSON(random, depth-1)
		array = append(array, []any{kind(), kind(), nil, randomJSON(random, depth-1)}[random.IntN(4)])
	}
	return []any{array, object}[random.IntN(2)]
}

func FuzzEcho(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		text, err := json.Marshal(randomJSON(random, 4))
		require.NoError(f, err)
		f.Add(text)
	}
	f.Add([]byte(" [ null , 1 ,\n2.5e0 ] "))
	f.Add([]byte(strings.Repeat("[", api.MaxJSONDepth) + strings.Repeat("]", api.MaxJSONDepth)))
	f.Add(fmt.Appendf(nil, `{"a":{"x":1,"x":[1]},%s"a":{"y":[],"y":2}}`, strings.Repeat(`"b":0,`, 20)))
	script := load(f, "return(json)")
	f.Fuzz(func(t *testing.T, data []byte) {
		var want, got any
		if api.CheckInput(data, nil) != nil || json.Unmarshal(data, &want) != nil {
			return
		}
		require.NoError(t, json.Unmarshal([]byte(output(t, script.Run(t.Context(), item(string(data))))), &got))
		require.Equal(t, want, got)
	})
}

func TestJSONLite(t *testing.T) {
	text := func(want string) string {
		quoted, err := json.Marshal(want)
		require.NoError(t, err)
		return string(quoted)
	}
	gives(t, "{}", map[string]string{
		`jsonlite::toJSON(list(a = 1 / 3, b = NULL, c = c(NA, 1), d = NA))`:                                      text(`{"a":[0.3333],"b":{},"c":["NA",1],"d":[null]}`),
		`toJSON(list(a = 1 / 3, b = NULL, c = NaN), auto_unbox = TRUE, digits = NA, null = "null", na = "null")`: text(`{"a":0.333333333333333,"b":null,"c":null}`),
		`toJSON(list(pi * 1000, 1.23456e-7, unbox("a"), 123456L), digits = I(3))`:                                text(`[[3.14e+03],[1.23e-07],"a",[123456]]`),
		`toJSON(data.frame(a = c(1, NA), b = c("x", "y")))`:                                                      text(`[{"a":1,"b":"x"},{"b":"y"}]`),
		`toJSON(data.frame(a = 1:2, b = c("x", "y")), dataframe = "columns")`:                                    text(`{"a":[1,2],"b":["x","y"]}`),
		`toJSON(data.frame(a = 1:2, b = c("x", "y")), dataframe = "values")`:                                     text(`[[1,"x"],[2,"y"]]`),
		`toJSON(list(a = 1:2, b = list(c = TRUE)), pretty = TRUE)`:                                               text("{\n  \"a\": [1, 2],\n  \"b\": {\n    \"c\": [true]\n  }\n}"),
		`toJSON(.POSIXct(90000, "UTC"), POSIXt = "ISO8601")`:                                                     text(`["1970-01-02T01:00:00Z"]`),
		`identical(fromJSON('{"a":[1],"b":[],"c":[1,"x",null]}'), list(a = 1, b = list(), c = c("1", "x", NA)))`: `true`,
		`identical(fromJSON('[{"a":1,"b":"x"},{"a":2}]'), data.frame(a = c(1, 2), b = c("x", NA)))`:              `true`,
		`identical(fromJSON("[[1,2,3],[4,5,6]]"), rbind(c(1, 2, 3), c(4, 5, 6)))`:                                `true`,
		`identical(fromJSON('[[1],{"a":[2]}]', simplifyVector = FALSE), list(list(1), list(a = list(2))))`:       `true`,
		`names(fromJSON('[{"a":{"b":1,"c":{"d":2}},"e":3}]', flatten = TRUE))`:                                   `["a.b","a.c.d","e"]`,
		`library(jsonlite); require(jsonlite) && requireNamespace("jsonlite")`:                                   `true`,
	})
	for source, message := range map[string]string{
		`toJSON(1, raw = "hex")`:   "does not support the argument `raw`",
		`fromJSON("{oops")`:        "not JSON",
		`toJSON(list(f = sum))`:    "x$f is a function",
		`jsonlite::stream_in("a")`: "stream_in",
	} {
		cases.Want{Error: []api.Code{api.CodeScriptError}, Mentions: message, Line: 1}.Check(t, run(t, source, "{}"))
	}
}
