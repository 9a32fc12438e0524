package api

import (
	"path/filepath"
	"strings"
)

// Language names what a script is written in.
type Language string

// The languages, lightest first.
const (
	JSONLogic  Language = "jsonlogic"
	Wasm       Language = "wasm"
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
	Python     Language = "python"
	R          Language = "r"
)

// Languages lists every language, lightest first.
func Languages() []Language {
	return []Language{JSONLogic, Wasm, JavaScript, TypeScript, Python, R}
}

var languageByExtension = map[string]Language{
	".json": JSONLogic, ".wasm": Wasm, ".js": JavaScript, ".ts": TypeScript, ".py": Python, ".r": R,
}

// LanguageOfFile tells a script's language from its file name.
func LanguageOfFile(name string) (Language, bool) {
	language, ok := languageByExtension[strings.ToLower(filepath.Ext(name))]
	return language, ok
}

// MaxSourceBytes is the size of the largest script in the language.
func (l Language) MaxSourceBytes() int {
	if l == Wasm {
		return 32 << 20
	}
	return 1 << 20
}
