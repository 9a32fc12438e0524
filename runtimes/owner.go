package runtimes

import "context"

type ownerKey struct{}

// WithOwner says for whom a script is loaded. What is cached for one owner is not
// used for another, who could tell from the speed that it was there.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// Owner is what [WithOwner] was given, or empty.
func Owner(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return owner
}
