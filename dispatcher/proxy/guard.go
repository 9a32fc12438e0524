package proxy

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/petri-run/petri/api"
)

// denial is the reason why a request is not sent.
type denial string

func (d denial) Error() string { return "fetch is denied: " + string(d) }

func deny(format string, args ...any) error { return denial(fmt.Sprintf(format, args...)) }

// admit returns the only addresses that the hop may dial. It looks a name up
// once, so a later answer cannot differ, and only if it is listed, since a
// look-up can carry data out too.
func (p *Proxy) admit(ctx context.Context, caller Caller, h *hop) ([]netip.AddrPort, error) {
	switch {
	case caller.Sequence > api.MaxFetches:
		return nil, denial(api.TooManyFetches)
	case h.fault != nil:
		return nil, h.fault
	case caller.Draft:
		return nil, deny("a draft cannot fetch; only a pushed version can")
	case !h.host.In(caller.ScriptHosts):
		return nil, deny("%s is not among the script's allowed hosts", h.host)
	case !h.host.In(caller.TenantHosts):
		return nil, deny("%s is not among the tenant's allowed hosts", h.host)
	}
	literal, err := netip.ParseAddr(h.host.Name)
	resolved := []netip.Addr{literal}
	if err != nil {
		if resolved, err = p.config.Resolve(ctx, h.host.Name); err != nil {
			return nil, err
		}
	}
	var addresses []netip.AddrPort
	for _, address := range resolved {
		if address = address.Unmap(); isPublic(address) || (api.Host{Name: address.String(), Port: h.host.Port}).In(caller.TenantHosts) {
			addresses = append(addresses, netip.AddrPortFrom(address, h.host.Port))
		}
	}
	if len(addresses) == 0 {
		return nil, deny("%s is at a loopback, private or link-local address, and that address itself is not allowed", h.host)
	}
	return addresses, nil
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// reserved are the ranges that the netip package counts as global unicast, and the internet does not.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers, overlay networks and some clouds' metadata
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo among them
		netip.MustParsePrefix("2002::/16"),        // 6to4, which wraps any IPv4 address
	}
)

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) { // a gateway passes it on to the IPv4 address within
		return isPublic(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
