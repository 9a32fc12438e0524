package api

import (
	"fmt"
	"regexp"
)

// MaxNameBytes is the length of the longest name of a script or a tenant.
const MaxNameBytes = 128

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// CheckName says why name cannot be that of a script or a tenant. Names are
// plain so that they are safe in URLs, logs and terminals.
func CheckName(name string) error {
	if len(name) > MaxNameBytes || !namePattern.MatchString(name) {
		return fmt.Errorf("the name %.140q must be 1 to %d letters, digits, '_', '.' or '-', and not start with '.' or '-'", name, MaxNameBytes)
	}
	return nil
}
