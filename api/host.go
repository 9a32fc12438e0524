package api

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// MaxAllowHosts is the length of the longest list of hosts.
const MaxAllowHosts = 100

var hostNamePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,253}$`)

// Host is a name or an IP address, spelled in one way only, and a port.
type Host struct {
	Name string
	// Port is 0 for every port.
	Port uint16
}

// ParseHost reads HOST or HOST:PORT.
func ParseHost(text string) (Host, error) {
	name, port, err := net.SplitHostPort(text)
	number, portErr := strconv.ParseUint(port, 10, 16)
	valid := portErr == nil && number > 0
	if err != nil {
		name, valid = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), true
	}
	if address, err := netip.ParseAddr(name); err == nil && valid && address.Zone() == "" {
		return Host{address.Unmap().String(), uint16(number)}, nil
	}
	if !valid || !hostNamePattern.MatchString(name) {
		return Host{}, fmt.Errorf("%.80q is not HOST or HOST:PORT", text)
	}
	return Host{strings.ToLower(strings.TrimSuffix(name, ".")), uint16(number)}, nil
}

// In reports whether a list has the host, with its port or with none.
func (h Host) In(list []string) bool {
	for _, text := range list {
		if entry, err := ParseHost(text); err == nil && entry.Name == h.Name && (entry.Port == 0 || entry.Port == h.Port) {
			return true
		}
	}
	return false
}

func (h Host) String() string { return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port))) }

// CheckHosts says why a list cannot be that of a script or a tenant.
func CheckHosts(list []string) error {
	if len(list) > MaxAllowHosts {
		return fmt.Errorf("allow_hosts has over %d entries", MaxAllowHosts)
	}
	for _, text := range list {
		if _, err := ParseHost(text); err != nil {
			return fmt.Errorf("allow_hosts: %w", err)
		}
	}
	return nil
}
