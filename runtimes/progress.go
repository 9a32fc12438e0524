package runtimes

import "context"

type progressKey struct{}

// WithProgress asks for report to be told of each slow step, such as a first
// compilation, that work under the returned context starts.
func WithProgress(ctx context.Context, report func(step string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress announces a slow step to whoever asked with [WithProgress].
func Progress(ctx context.Context, step string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(step)
	}
}
