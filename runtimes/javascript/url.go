package javascript

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nlnwa/whatwg-url/url"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/sandbox"
)

// Encoding an international host name takes quadratic time, hence the bound.
const (
	maxURLRequestBytes = 32 << 10
	urlFuel            = 20_000
	urlFuelPerByte     = 500
)

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
	"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
}

// parseURL is the host's half of the URL class.
func parseURL(in *sandbox.Instance, stack []uint64) {
	request := in.Bytes(stack[0], stack[1])
	if len(request) > maxURLRequestBytes {
		stack[0] = in.Reply(nil, fmt.Errorf("the URL is longer than %d KiB", maxURLRequestBytes>>10))
		return
	}
	in.Charge(urlFuel + urlFuelPerByte*int64(len(request)))
	stack[0] = in.Reply(urlParts(request))
}

func urlParts(encoded []byte) ([]byte, error) {
	var request struct {
		URL   string  `json:"url"`
		Base  *string `json:"base"`
		Field string  `json:"field"`
		Value string  `json:"value"`
	}
	if json.Unmarshal(encoded, &request, api.LenientJSON) != nil {
		return nil, errors.New("invalid URL")
	}
	parse := url.Parse
	if request.Base != nil {
		parse = func(reference string) (*url.Url, error) { return url.ParseRef(*request.Base, reference) }
	}
	u, err := parse(request.URL)
	if err != nil {
		return nil, fmt.Errorf("invalid URL: %.100q", request.URL)
	}
	if set, ok := urlSetters[request.Field]; ok {
		set(u, request.Value)
	}
	origin := "null"
	if u.IsSpecialScheme() && u.Scheme() != "file" {
		origin = u.Protocol() + "//" + u.Host()
	}
	return json.Marshal(map[string]string{
		"href": u.Href(false), "origin": origin, "protocol": u.Protocol(), "username": u.Username(), "password": u.Password(),
		"host": u.Host(), "hostname": u.Hostname(), "port": u.Port(), "pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	}, json.Deterministic(true))
}
