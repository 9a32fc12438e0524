package dispatcher

import "fmt"

// Kind says what a caller can do about an [Error].
type Kind int

// The kinds of Error.
const (
	// Invalid requests are malformed.
	Invalid Kind = iota + 1
	// Unacceptable requests are well formed, but break a rule.
	Unacceptable
	// Conflict means that the request would change what cannot change.
	Conflict
	// TooLarge requests are past a limit on size.
	TooLarge
	// Unavailable means that the same request may succeed later.
	Unavailable
)

// Error is a refusal whose message is meant for the caller. The dispatcher also
// returns the store's named errors, and an *api.Error for a script that cannot
// be compiled. Any other error is for the operator's eyes only.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

func refuse(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func unavailable(message string) error { return &Error{Kind: Unavailable, Message: message} }
