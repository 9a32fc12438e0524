package httpapi

import (
	_ "embed" // for the document
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var openAPISource []byte

// openAPI is served as JSON, since not every tool resolves YAML's anchors.
var openAPI = sync.OnceValues(func() ([]byte, error) {
	var document any
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		return nil, err
	}
	text, err := json.Marshal(document, json.Deterministic(true))
	return text[:len(text):len(text)], err // no spare room, which requests would share
})

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	if document, err := openAPI(); err != nil {
		writeProblem(w, problemf(http.StatusInternalServerError, "the document is malformed: %v", err))
	} else {
		writeBody(w, http.StatusOK, jsonType, document)
	}
}
