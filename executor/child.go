package executor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

// RunChild is the main function of the process that Config.ChildCommand starts.
// It reads a script and then items, and writes each outcome before it reads the
// next item, so that the parent knows which item killed it. It ends with its input.
func RunChild(ctx context.Context, from *engine.Engine, in io.Reader, out io.Writer) error {
	decoder, encoder := gob.NewDecoder(in), gob.NewEncoder(out)
	if err := encoder.Encode(wire.Version); err != nil {
		return fmt.Errorf("greet the executor: %w", err)
	}
	var source wire.Source
	if err := decoder.Decode(&source); err != nil {
		return fmt.Errorf("read the script: %w", err)
	}

	// Reading on while an item runs lets the child notice that its parent has died.
	ctx, orphaned := context.WithCancelCause(ctx)
	defer orphaned(nil)
	items := make(chan *runtimes.Item, 1)
	go func() {
		for {
			var item runtimes.Item
			if err := decoder.Decode(&item); err != nil {
				orphaned(err)
				return
			}
			items <- &item
		}
	}()

	var loaded api.Outcome
	script, err := from.Load(ctx, source.Key, func(context.Context) (engine.Source, error) { return engineSource(&source), nil })
	if err == nil {
		defer script.Release()
	} else if ctx.Err() == nil {
		loaded.Error = loadFailure(err, zerolog.New(os.Stderr))
	}
	for outcome := loaded; ctx.Err() == nil; {
		if err := encoder.Encode(&outcome); err != nil {
			return fmt.Errorf("write an outcome: %w", err)
		}
		if loaded.Error != nil {
			return nil
		}
		select {
		case item := <-items:
			outcome = script.Run(ctx, item)
		case <-ctx.Done():
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return fmt.Errorf("read an item: %w", err)
	}
	return nil
}
