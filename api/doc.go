// Package api holds what callers of Petri send and receive: items, scripts,
// limits, result envelopes and error codes. It imports no other Petri package.
package api
