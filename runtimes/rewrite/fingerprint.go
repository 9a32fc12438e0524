package rewrite

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"sync"

	"github.com/petri-run/petri/runtimes"
)

//go:embed rewrite.go function.go meter.go dispatch.go select.go operands.go branch.go size.go
var source embed.FS

// Fingerprint changes whenever the rewriter does, so that no cache can hold a
// module with yesterday's metering.
var Fingerprint = sync.OnceValue(func() string {
	hash := sha256.New()
	files, _ := source.ReadDir(".") // an embedded directory always reads
	for _, file := range files {
		text, _ := source.ReadFile(file.Name())
		hash.Write(text)
	}
	return fmt.Sprintf("%x/%d", hash.Sum(nil), runtimes.FuelSlice)
})
