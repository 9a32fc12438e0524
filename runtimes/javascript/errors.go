package javascript

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/petri-run/petri/api"
)

const maxFrames = 20

// scriptFrame matches QuickJS's "at f (script:2:10)" and, for a syntax error, "at script:2:10".
var scriptFrame = regexp.MustCompile(`(?m)^    at (?:(.*) \()?script:(\d+):(\d+)\)?$`)

// locate sets the error's line, and leaves only the author's frames in its stack.
func locate(failure *api.Error, authorLine func(line, column int) int) {
	var frames []string
	for _, match := range scriptFrame.FindAllStringSubmatch(failure.Stack, maxFrames) {
		generated, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		line := authorLine(generated, column)
		if line <= 0 || line > api.JavaScript.MaxSourceBytes() {
			continue
		}
		if failure.Line == 0 {
			failure.Line = line
		}
		if name := match[1]; name == "" || name == "<anonymous>" {
			frames = append(frames, fmt.Sprintf("at line %d", line))
		} else {
			frames = append(frames, fmt.Sprintf("at %s (line %d)", name, line))
		}
	}
	failure.Stack = strings.Join(frames, "\n")
}

var moduleSyntax = regexp.MustCompile(`^\s*(import\s*[^\s(.]|export\b)`)

// ExplainSyntax rewords a compile error where the parser, which sees the body
// of a function, would mislead the author.
func ExplainSyntax(failure *api.Error, source []byte) {
	if failure.Code != api.CodeCompileError || failure.Line == 0 {
		return
	}
	failure.Stack = ""
	lines := bytes.Split(bytes.TrimRight(source, " \t\r\n"), []byte("\n"))
	switch {
	case failure.Line > len(lines):
		failure.Line = len(lines)
		failure.Message = "SyntaxError: the script ends too early, or its brackets do not match"
	case moduleSyntax.Match(lines[failure.Line-1]):
		failure.Message = "a script cannot import or export: it is one file, whose result is what it returns"
	}
}
