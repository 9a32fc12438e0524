package javascript

import (
	"embed"
	"fmt"
)

//go:embed prelude/*.js
var preludeFiles embed.FS

// prelude is one function expression, which the guest calls with its natives.
func prelude() []byte {
	read := func(name string) []byte {
		text, _ := preludeFiles.ReadFile("prelude/" + name + ".js") // embedded, so always there
		return text
	}
	text := fmt.Appendf(nil, "(function (natives) {'use strict';\n%s", read("shared"))
	for _, part := range []string{"console", "encoding", "clone", "url", "fetch", "helpers", "warm"} {
		text = fmt.Appendf(text, "{\n%s}\n", read(part))
	}
	return append(text, "})"...)
}
