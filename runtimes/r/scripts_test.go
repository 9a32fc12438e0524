package r_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

func TestTheResultIsWhatIsReturnedOrElseOutput(t *testing.T) {
	for source, want := range map[string]string{
		``:               `{}`,
		`# only a note`:  `{}`,
		`1 + 1`:          `{}`,
		`return(2)`:      `2`,
		`return(NULL)`:   `null`,
		`x <- list(a=1)`: `{}`,
		`output$a <- 1; if (TRUE) x <- list(b = 2)`:                                                     `{"a":1}`,
		`output$a <- 1; print(list(b = 2))`:                                                             `{"a":1}`,
		`output$a <- 1; return()`:                                                                       `{"a":1}`,
		`output$a <- 1; output$b <- 2; list(c = 3, a = NULL)`:                                           `{"a":null,"b":2,"c":3}`,
		`output$a <- 1; return(data.frame(b = 2))`:                                                      `[{"b":2}]`,
		`for (i in 1:3) if (i == 2) return(list(i = i)); stop("not reached")`:                           `{"i":2}`,
		`tryCatch({ return(list(a = 1)) }, error = identity); list(a = 2)`:                              `{"a":1}`,
		`f <- function() output$a <<- 1; f(); output$b <- 2; output$c <<- 3`:                            `{"a":1,"b":2,"c":3}`,
		`output <- new.env(); f <- function() output$a <- 1; f()`:                                       `{"a":1}`,
		`rm(list = ls(all.names = TRUE)); output$a <- json$a`:                                           `{"a":7}`,
		`json$a <- 8; data <- 1; ctx <- list(); ctx$b <- 2; c(json, ctx)`:                               `{"a":8,"b":2}`,
		"\uFEFFtext <- 'a\r\n  b'\r\nreturn(text)\r\n":                                                  `"a\n  b"`,
		`format.tag <- function(x, ...) "!"; return(sapply(list(structure(1, class = "tag")), format))`: `"!"`,
		`P <- setClass("P", representation(x = "numeric")); return(P(x = 4)@x)`:                         `4`,
		`T <- 25; x <- 0; for (i in 1:2) x <- x + T; return(x)`:                                         `50`,
		"`*` <- `+`; for (i in 1:2) x <- i * 5; return(x)":                                              `7`,
		`if (TRUE) { for (i in 1:2) i; list(a = i) }`:                                                   `{"a":2}`,
		`return("print.ts" %in% methods(class = "ts"))`:                                                 `true`,
		`library(splines); return(dim(bs(1:9, df = 4)))`:                                                `[9,4]`,
		`name <- "splines"; library(name, character.only = TRUE); return(ncol(ns(1:9, 2)))`:             `2`,
		`return(c(eigen(diag(2:3))$values, svd(diag(2))$d))`:                                            `[3,2,1,1]`,
		`data(iris); return(hist(iris$Sepal.Width, breaks = 2)$counts)`:                                 `[83,64,3]`,
		`return(signif(pbinom(6, 50, 0.01), 7))`:                                                        `0.9999993`,
	} {
		t.Run(source, func(t *testing.T) { require.Equal(t, want, output(t, run(t, source, `{"a":7}`))) })
	}
}

func TestErrorsNameTheAuthorsLine(t *testing.T) {
	for source, want := range map[string]api.Error{
		"x <- 1\nstop('no')":           {Line: 2, Message: "Error: no", Stack: "at stop() (line 2)"},
		"x <- 'a'\n\ny <- x + 1\nNULL": {Line: 3, Message: "Error in x + 1: non-numeric argument to binary operator"},
		"f <- function(v) {\n  v <- 1\n  stop('deep')\n}\ng <- function() f(1)\ng()\nNULL": {
			Line: 3, Message: "Error in f(1): deep", Stack: "at stop() (line 3)\nat f() (line 5)\nat g() (line 6)",
		},
		"for (i in 1:2) {\n  i\n  absent\n}": {Line: 3, Message: "Error: object 'absent' not found"},
		"f <- function() {\n  repeat\n    stop('in')\n}\nNULL\nwhile (TRUE) f()\nNULL": {
			Line: 3, Message: "Error in f(): in", Stack: "at stop() (line 3)\nat f() (line 6)",
		},
		"list(\n  a = 1,\n  b = log('x')\n)":              {Line: 3, Message: `Error in log("x"): non-numeric argument to mathematical function`},
		"tryCatch(stop('a'), error = message)\nstop('b')": {Line: 2, Message: "Error: b", Stack: "at stop() (line 2)"},
		"\nctx$a$b <- 1":         {Line: 2, Message: "Error in ctx$a$b <- 1: cannot change value of locked binding for 'ctx'"},
		"\nMathLINREG(1:2, 1:3)": {Line: 2, Message: "Error: MathLINREG: ", Stack: "at MathLINREG() (line 2)"},
	} {
		t.Run(source, func(t *testing.T) {
			got := run(t, source, "{}").Error
			require.NotNil(t, got)
			if want.Code = api.CodeScriptError; strings.HasSuffix(want.Message, " ") {
				got.Message = got.Message[:len(want.Message)]
			}
			require.Equal(t, want, *got)
		})
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	for source, want := range map[string]cases.Want{
		"x <- 1\ny <- )":             {Line: 2, Mentions: "unexpected ')'"},
		"f <- function() {":          {Line: 1, Mentions: "unexpected end of input"},
		"\n\nx <- '\\q'":             {Line: 3, Mentions: "unrecognized escape"},
		"x <- 1\n'\xe9'":             {Line: 2, Mentions: "UTF-8"},
		"}; stop('out'); {":          {Line: 1, Mentions: "unexpected '}'"},
		strings.Repeat("(", 100_000): {Line: 1, Mentions: "overflow"},
	} {
		_, err := installed(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
		failure := new(api.Error)
		require.ErrorAs(t, err, &failure)
		want.Error = []api.Code{api.CodeCompileError}
		want.Check(t, runtimes.Fail(failure))
	}
}

func TestAScriptTooLargeToCompileStillRunsAndKeepsItsLines(t *testing.T) {
	const lines = 20_000
	source := "x <- 0\n" + strings.Repeat("for (i in 1:1) x <- x + i # and a remark on it\n", lines) + "stop(x)"
	script := load(t, source)
	cases.Want{Error: []api.Code{api.CodeScriptError}, Line: lines + 2, Mentions: "20000"}.Check(t, script.Run(t.Context(), item("{}")))
}

func TestWhatAScriptPrintsIsItsLogs(t *testing.T) {
	outcome := run(t, `print(1:2); cat("a", json, "\n"); message("note"); warning("careful"); x <- as.numeric("x")
		f <- function() warning("in ", "f"); f(); suppressWarnings(f())
		tryCatch(stop("end"), finally = cat("no newline"))`, `"\u0000"`)
	require.Equal(t, []string{
		"[1] 1 2", "a \x00 ", "note", "Warning: careful", "Warning: NAs introduced by coercion", "Warning in f(): in f", "no newline",
	}, outcome.Logs)
	require.Equal(t, "Error: end", outcome.Error.Message)
}

func TestTheClockStandsStillInEveryZone(t *testing.T) {
	outcome := cases.RunOne(t, installed(t), `first <- Sys.time(); for (i in 1:1e4) i
		list(first, Sys.time() == first, Sys.Date(), format(first, "%H:%M %Z", tz = "Asia/Kolkata"), Sys.timezone())`,
		runtimes.Item{Now: time.Date(2041, 3, 4, 5, 6, 7, 250e6, time.UTC)})
	require.Equal(t, `["2041-03-04T05:06:07.25Z",true,"2041-03-04","10:36 IST","UTC"]`, output(t, outcome))
}

func TestRandomnessFollowsTheSeedAndThePosition(t *testing.T) {
	script := load(t, `first <- runif(2); set.seed(1); list(first, runif(1))`)
	draw := func(seed uint64, index int64) string {
		one := item("{}")
		one.Seed, one.Index = seed, index
		return output(t, script.Run(t.Context(), one))
	}
	seen := map[string]bool{}
	for i := range int64(200) {
		seen[draw(uint64(i%2), i/2)] = true
	}
	require.Len(t, seen, 200)
	require.Equal(t, draw(1, 5), draw(1, 5))
	require.Contains(t, draw(1, 5), ",0.2655086631421]")

	script = load(t, `runif(1); set.seed(NULL); return(runif(1))`)
	require.NotEqual(t, draw(1, 5), draw(1, 6))
}

func TestNothingPassesBetweenItems(t *testing.T) {
	script := load(t, `seen <- list(getOption("left"), Sys.getenv("LEFT"), search(), pi, nrow(showConnections()))
		options(left = 1); Sys.setenv(LEFT = "1"); attach(list(), name = "left")
		unlockBinding("pi", baseenv()); assign("pi", 3, baseenv()); file(R.home("etc/Renviron"), "r"); gc()
		seen`)
	first := script.Run(t.Context(), item("{}"))
	for range 3 {
		again := script.Run(t.Context(), item("{}"))
		require.Equal(t, output(t, first), output(t, again))
		require.Equal(t, first.Fuel, again.Fuel)
	}
}

func TestMisbehaviourEndsOnlyItsItem(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("kept"), 0o600))
	failing := func(code api.Code, mentions string) cases.Want {
		return cases.Want{Error: []api.Code{code}, Mentions: mentions}
	}
	script, memory := api.CodeScriptError, failing(api.CodeMemoryLimit, "32 MiB")
	for source, want := range map[string]cases.Want{
		`repeat try(repeat {})`:           failing(api.CodeFuelExhausted, "fuel"),
		`f <- function(n) f(n + 1); f(1)`: failing(script, "nest"),
		`options(expressions = 5e5); f <- function() lapply(1, function(i) f()); f()`: failing(script, "nest"),
		`quit(status = 0)`:                 failing(script, "cannot quit"),
		`.Internal(quit("no", 0, FALSE))`:  failing(script, "quit"),
		`system("true")`:                   failing(script, "cannot run programs"),
		`Sys.sleep(100)`:                   failing(script, "cannot sleep"),
		`readLines(json$path)`:             failing(script, "scripts have no files"),
		`writeLines("changed", json$path)`: failing(script, "scripts have no files"),
		`saveRDS(1, tempfile())`:           failing(script, "scripts have no files"),
		`png("plot.png")`:                  failing(script, "scripts have no files"),
		`library(dplyr)`:                   failing(script, "the packages here are base, stats"),
		`dplyr::n()`:                       failing(script, "the packages here are base, stats"),
		`invokeRestart("abort")`:           failing(script, "stopped"),
		`x <- numeric(1e8)`:                memory,
		`x <- numeric(1e12)`:               memory,
		`x <- list(); repeat x[[length(x) + 1]] <- numeric(1e5)`:          memory,
		`try({ x <- list(); repeat x[[length(x) + 1]] <- numeric(1e5) })`: memory,
		`list(x = 1:1e9)`: failing(api.CodeOutputLimit, "1.0 MiB"),
		`x <- 1; for (i in 1:100) x <- list(x, x); x`:         failing(api.CodeOutputLimit, "1.0 MiB"),
		`list(x = matrix(0, 2e9, 0))`:                         failing(api.CodeOutputLimit, "1.0 MiB"),
		`.petri$ask("helper", 1L)`:                            failing(script, "out of range"),
		`.petri$ask("fail", "executor_crashed", "x", "", 0L)`: failing(script, "x"),
	} {
		t.Run(source, func(t *testing.T) {
			loaded := load(t, "if (is.null(json$path)) return(1)\n"+source)
			bad := item(`{"path":"` + secret + `"}`)
			bad.Limits = api.Limits{TimeoutMS: api.MaxTimeoutMS, Fuel: 5e8, MemoryBytes: 32 << 20, OutputBytes: 1 << 20}
			want.Check(t, loaded.Run(t.Context(), bad))
			require.Equal(t, "1", output(t, loaded.Run(t.Context(), item("{}"))))
		})
	}
	require.FileExists(t, secret)
}

func TestGarbageDoesNotCountAgainstTheMemoryLimit(t *testing.T) {
	outcome := cases.RunOne(t, installed(t), `for (i in 1:200) { x <- numeric(1e5); y <- as.list(1:3000) }; return(length(x))`,
		runtimes.Item{Limits: api.Limits{TimeoutMS: api.MaxTimeoutMS, MemoryBytes: 16 << 20}})
	require.Equal(t, "100000", output(t, outcome))
}

func TestMessageHelpersChangeTheCallersVariable(t *testing.T) {
	outcome := run(t, `info("a", output); f <- function() danger("b", output); f()
		output$part <- list(); warning("c", output$part); warning(target = output, message = "d"); info("e", output)`, "{}")
	require.Equal(t, `{"messages":{"info":["a","e"],"danger":["b"],"warning":["d"]},"part":{"messages":{"warning":["c"]}}}`, output(t, outcome))
	require.Empty(t, outcome.Logs)
}

func TestHelpersTakeRsOwnValues(t *testing.T) {
	gives(t, "{}", map[string]string{
		`c(MathMEAN(5), MathSUM(1:4), MathMAX(c(1, NA)), MathROUND(1.25, digits = 1))`: `[5,10,1,1.3]`,
		`ArrayRange(1, 3, transform = "x2")`:                                           `[1,4]`,
		`round(MathPOLYREG(cbind(1:3, c(3, 5, 7)), 1)$slopes, 9)`:                      `[1,2]`,
		`mean(ArrayUnZip(ArrayZip(1:3, 4:6))$y)`:                                       `5`,
		`list(ArrayNth(4), TransformTrace("add", 1, 2))`:                               `[[4],[3]]`,
	})
}

func TestFetch(t *testing.T) {
	var sent []api.FetchRequest
	fetching := runtimes.Item{Fetch: func(_ context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
		if sent = append(sent, *request); strings.Contains(request.URL, "denied") {
			return nil, errors.New("the host is not allowed")
		}
		return &api.FetchResponse{
			Status: 201, URL: request.URL, Headers: [][2]string{{"X-A", "1"}, {"x-a", "2"}}, Body: []byte(`{"v":[0.1,"µ"]}`),
		}, nil
	}}
	outcome := cases.RunOne(t, installed(t), `
		r <- fetch("https://a.test/p", params = list(q = "a b&µ", n = 100000), headers = c(Accept = "*/*"), json = list(x = 1 / 3))
		invisible(fetch("https://a.test/raw", "put", body = as.raw(c(0, 255))))
		list(r$status, r$ok, r$headers, r$json(), r$text, length(r$content), tryCatch(fetch("https://denied.test"), error = conditionMessage))`, fetching)
	require.Equal(t, `[201,true,{"x-a":"1, 2"},{"v":[0.1,"µ"]},"{\"v\":[0.1,\"µ\"]}",16,"the host is not allowed"]`, output(t, outcome))
	require.Equal(t, []api.FetchRequest{
		{
			Method: "POST", URL: "https://a.test/p?q=a%20b%26%C2%B5&n=100000", Body: []byte(`{"x":0.3333333333333333}`),
			Headers: [][2]string{{"Accept", "*/*"}, {"content-type", "application/json"}},
		},
		{Method: "PUT", URL: "https://a.test/raw", Body: []byte{0, 255}},
		{Method: "GET", URL: "https://denied.test"},
	}, sent)
	cases.Want{Error: []api.Code{api.CodeScriptError}, Mentions: "denied", Line: 1}.Check(t, run(t, `fetch("https://a.test")`, "{}"))
}

func TestAScriptHoldsLittleMemoryOfItsOwn(t *testing.T) {
	require.Less(t, load(t, `output$words <- table(strsplit(tolower(json), " "))`).Size(), int64(2<<20))
	require.Less(t, load(t, `for (word in json) output[[word]] <- nchar(word)`).Size(), int64(6<<20))
}

func TestWhatAScriptNamesIsReadFromDiskAhead(t *testing.T) {
	ahead, late := run(t, `return(nrow(quakes))`, "0"), run(t, `return(nrow(get("quakes")))`, "0")
	require.Equal(t, "1000", output(t, ahead))
	require.Less(t, 3*ahead.Fuel, late.Fuel)
}
