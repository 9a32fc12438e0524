package httpapi

import (
	"net/http"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

// Explain words an error as the API does, for the console.
func Explain(log zerolog.Logger, r *http.Request, tenant store.Tenant, err error) *api.Problem {
	return (&handler{log: log}).problemOf(r, tenant, err)
}
