package httpapi

import "net/http"

// Routes lists the pattern of every route that takes a key.
func Routes() (patterns []string) {
	var h handler
	for _, route := range h.routes() {
		patterns = append(patterns, route.method+" "+route.path)
	}
	for _, route := range h.signedRoutes() {
		patterns = append(patterns, http.MethodPost+" "+route.path)
	}
	return patterns
}
