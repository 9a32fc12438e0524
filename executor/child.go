package executor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
)

// toChild is an item, or the answer to a fetch.
type toChild struct {
	Item    runtimes.Item
	Fetched wire.Fetched
}

// fromChild is an outcome, unless it has a Fetch.
type fromChild struct {
	Outcome api.Outcome
	Fetch   *api.FetchRequest
	// TimeLeft is the item's, with a Fetch.
	TimeLeft time.Duration
}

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
	messages := make(chan *toChild, 1)
	go func() {
		for {
			var message toChild
			if err := decoder.Decode(&message); err != nil {
				orphaned(err)
				return
			}
			messages <- &message
		}
	}()
	// The parent keeps to the item's time, so every fetch has its answer.
	fetch := func(item context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
		if err := encoder.Encode(fromChild{Fetch: request, TimeLeft: timeLeft(item)}); err != nil {
			orphaned(err)
		}
		select {
		case message := <-messages:
			return message.Fetched.Result()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}

	var loaded api.Outcome
	script, err := from.Load(ctx, source.Key, func(context.Context) (engine.Source, error) { return engineSource(&source), nil })
	if err == nil {
		defer script.Release()
	} else if ctx.Err() == nil {
		loaded.Error = loadFailure(err, zerolog.New(os.Stderr))
	}
	for outcome := loaded; ctx.Err() == nil; {
		if err := encoder.Encode(fromChild{Outcome: outcome}); err != nil {
			return fmt.Errorf("write an outcome: %w", err)
		}
		if loaded.Error != nil {
			return nil
		}
		select {
		case message := <-messages:
			message.Item.Fetch = fetch
			outcome = script.Run(ctx, &message.Item)
		case <-ctx.Done():
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return fmt.Errorf("read an item: %w", err)
	}
	return nil
}
