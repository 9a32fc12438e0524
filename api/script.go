package api

import "time"

// ScriptSpec is the body of a push.
type ScriptSpec struct {
	Language Language `json:"language"`
	// Source is the script's text, or a wasm module in base64.
	Source string `json:"source"`
	Limits Limits `json:"limits,omitzero"`
	// AllowHosts lists what the script may fetch from, as HOST or HOST:PORT.
	AllowHosts []string `json:"allow_hosts,omitempty"`
}

// Script is one immutable version of a script.
type Script struct {
	Name     string   `json:"name"`
	Version  int      `json:"version"`
	Digest   string   `json:"digest"`
	Language Language `json:"language"`
	// Source is as in [ScriptSpec], and present only when one script is asked for.
	Source     string    `json:"source,omitzero"`
	Limits     Limits    `json:"limits,omitzero"`
	AllowHosts []string  `json:"allow_hosts,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	// Archived scripts take no new items. Their old items can still be replayed.
	Archived bool `json:"archived,omitzero"`
}

// ScriptRef identifies one version of a script.
type ScriptRef struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Digest  string `json:"digest"`
}

// ScriptList holds every script's latest version, or one script's versions.
type ScriptList struct {
	Scripts []Script `json:"scripts"`
}
