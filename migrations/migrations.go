// Package migrations holds the database's schema as numbered SQL files.
package migrations

import "embed"

// Files are applied once each, in the order of their names. A file that has
// been released is never changed under its number.
//
//go:embed *.sql
var Files embed.FS
