package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

func TestRunGivesEachItemItsOwnOutcome(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "PETRI_TIMEOUT=200ms")
	script := sh.write("s.js", `
		if (json == 2) throw new Error("two");
		if (json == 3) new Uint8Array(2e7).fill(1);
		if (json == 4) return "x".repeat(2000);
		while (json == 5);
		return json`)
	r := sh.piping("1", "2", "3", "4", "5", "{oops", "7").exits(1, "run", script, "--memory", "4MiB", "--max-output", "1KiB", "--fuel", "1000000000000")
	require.Equal(t, []string{"1", "script_error", "memory_limit", "output_limit", "timeout", "invalid_input", "7"}, r.outcomes())
	require.Contains(t, r.stdout, "200ms")
	require.Contains(t, r.stderr, "2 succeeded, 5 failed")
}

func TestRunSaysWhyNothingCouldRun(t *testing.T) {
	t.Parallel()
	sh, sum := newShell(t), workload("sum.js")
	sh.refuses("bad.js:2: compile_error", "run", sh.write("bad.js", "1;\nreturn )"))
	sh.refuses("no such file", "run", "missing.js")
	sh.refuses("no such file", "run", sum, "missing.jsonl")
	sh.refuses("must end in", "run", sh.write("s.rb", "1"))
	sh.refuses("larger than the limit of 1.0 MiB", "run", sh.write("big.js", strings.Repeat(" ", 1<<20+1)))
	sh.refuses("not UTF-8", "run", sh.write("latin.js", "return '\xb5'"))
	sh.refuses("timeout_ms is 120000", "run", sum, "--timeout", "2m")
	sh.refuses("such as 300ms", "run", sum, "--timeout", "5")
	sh.refuses("an argument is missing", "run")
	sh.refuses("unknown command", "script", "shove")
	sh.piping("{", `"a": 1`, "}").refuses("spreads over several lines", "run", sum)
	newShell(t, "PETRI_FUEL=lots").refuses("PETRI_FUEL", "run", sum)
}

func TestRunTakesFilesAsPowerShellSavesThem(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	save := func(name, text string) string {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		return sh.write(name, text)
	}
	r := sh.ok("run", save("s.js", "// µ\nreturn 'é' + json.a + ctx.unit\n"), save("i.jsonl", "{\"a\":\"😀\"}\n\n"), "--context", save("c.json", "{\n\"unit\": \"µ\"\n}\n"))
	require.Equal(t, []string{`"é😀µ"`}, r.outcomes())
}

func TestRunRepeatsWithTheSameSeedAndClock(t *testing.T) {
	t.Parallel()
	sh := newShell(t).piping("0", "0")
	args := []string{"run", sh.write("s.js", "return [Date.now(), Math.random()]"), "--now", "1970-01-02"}
	first := sh.ok(append(args, "--seed", "7")...).outcomes()
	require.Contains(t, first[0], "[86400000,")
	require.NotEqual(t, first[0], first[1])
	require.Equal(t, first, sh.ok(append(args, "--seed", "7", "--jobs", "1")...).outcomes())
	require.NotEqual(t, sh.ok(args...).outcomes(), sh.ok(args...).outcomes())
}

func TestRunAnswersEachLineAsItComes(t *testing.T) {
	t.Parallel()
	cmd := (&system.Process{Argv: []string{binary(t), "run", workload("sum.js")}, Env: newShell(t).env}).Command()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	answers := bufio.NewScanner(stdout)
	for i := range 3 {
		fmt.Fprintf(stdin, `{"a":%d,"b":1}`+"\n", i)
		require.True(t, answers.Scan())
		require.Contains(t, answers.Text(), fmt.Sprintf(`{"sum":%d}`, i+1))
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.EqualError(t, cmd.Wait(), "exit status 130")
}

func TestScriptTestRecordsAndThenFindsAChange(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	script := sh.write("price.js", "return {id: json.id, total: json.cents * 2.5, at: new Date(), luck: Math.random()}")
	sh.refuses("there is no price.test.json", "script", "test", script)
	sh.write("price.test.json", `[{"name": "plain", "data": {"id": 12345678901234567890, "cents": 4}}, {"data": null}]`)
	require.Contains(t, sh.exits(1, "script", "test", script).stdout, "--update")
	sh.ok("script", "test", script, "--update")
	require.Contains(t, sh.ok("script", "test", script).stderr, "2 passed, 0 failed")

	recorded, err := os.ReadFile(filepath.Join(sh.dir, "price.test.json"))
	require.NoError(t, err)
	require.Contains(t, string(recorded), `"error": "`+api.CodeScriptError+`"`)
	sh.write("price.test.json", strings.Replace(string(recorded), `"total": 10`, `"total": 10.0`, 1))
	sh.ok("script", "test", script)

	sh.write("price.js", "return {luck: Math.random(), id: json.id + 1n, total: json.cents * 2.5, at: new Date()}")
	r := sh.exits(1, "script", "test", script)
	require.Contains(t, r.stdout, "-  \"id\": 12345678901234567890,\n      +  \"id\": 12345678901234567891,\n")
	require.Contains(t, r.stderr, "1 passed, 1 failed")

	sh.write("price.test.json", `[{"data": 1, "outptu": 2}]`)
	sh.refuses("outptu", "script", "test", script)
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	require.Regexp(t, `^petri \S+ go1`, sh.ok("version").stdout)
	require.Contains(t, sh.ok("completion", "bash").stdout, "__start_petri")
	require.Contains(t, sh.ok("__complete", "runtime", "install", "py").stdout, "python")
	require.NotContains(t, sh.ok("executor", "--help").stdout, "--postgres")
	require.Contains(t, sh.ok("script", "types").stdout, "MathMEAN")
	sh.ok("runtime", "install", "jsonlogic")
	sh.refuses("there is no runtime", "runtime", "install", "cobol")
}
