package r

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/helpers"
	"github.com/petri-run/petri/runtimes/r/link"
	"github.com/petri-run/petri/runtimes/r/sexp"
	"github.com/petri-run/petri/runtimes/sandbox"
)

func hostCalls() map[string]sandbox.HostFunc {
	return map[string]sandbox.HostFunc{
		link.RequestImport: {Signature: "ii:i", Call: func(in *sandbox.Instance, stack []uint64) {
			stack[0] = uint64(in.State.(*session).answer(sexp.Value(stack[0]), sexp.Value(stack[1])))
		}},
		link.ReplyImport: {Signature: "i:", Call: func(in *sandbox.Instance, stack []uint64) {
			reply := in.State.(*session).reply.Bytes
			copy(in.Bytes(stack[0], uint64(len(reply))), reply)
		}},
		link.SeedImport: {Signature: ":i", Call: func(in *sandbox.Instance, stack []uint64) {
			stack[0] = uint64(in.State.(*session).seed())
		}},
	}
}

// requests are what the guest's ask can ask for. Each writes one value to the
// reply, or returns an error for R to raise. A script can reach them too, so
// none trusts its arguments.
var requests = map[string]func(s *session, args sexp.Vector) error{
	"source":    (*session).source,
	"input":     (*session).input,
	"result":    (*session).result,
	"log":       (*session).log,
	"fail":      (*session).fail,
	"helper":    (*session).helper,
	"fetch":     (*session).fetch,
	"to_json":   (*session).toJSON,
	"from_json": (*session).fromJSON,
}

// answer returns the size of the reply.
func (s *session) answer(name, args sexp.Value) int {
	s.heap.NAString = sexp.Value(s.variable("R_NaString"))
	s.reply.Begin()
	err := s.attempt(func() error {
		request := requests[string(s.heap.String(name))]
		if request == nil {
			return errors.New("the host knows no such request")
		}
		return request(s, s.heap.Vector(args, sexp.List))
	})
	if errors.Is(err, sexp.ErrTooLarge) {
		s.Abort(s.MemoryError())
	}
	if err != nil {
		s.reply.Fail(err.Error())
	}
	return len(s.reply.Bytes)
}

// attempt returns read's own error, or that of a value that it could not read.
func (s *session) attempt(read func() error) (err error) {
	if stopped := s.heap.Read(func() { err = read() }); stopped != nil {
		return stopped
	}
	return err
}

func (s *session) memoryLimit() int { return int(s.Item.Limits.MemoryBytes) }

func (s *session) parsing() sexp.Parsing {
	return sexp.Parsing{MaxBytes: s.memoryLimit(), Charge: s.Charge}
}

// source gives the script's lines while it is loaded.
func (s *session) source(sexp.Vector) error {
	lines := bytes.Split(s.Item.Data, []byte("\n"))
	s.Charge(100 * int64(len(lines)))
	s.reply.Strings(len(lines))
	for _, line := range lines {
		s.reply.Text(line)
	}
	return nil
}

// input gives the data and the context.
func (s *session) input(sexp.Vector) error {
	context := bytes.TrimSpace(s.Item.Context)
	if len(context) == 0 || context[0] != '{' {
		context = []byte("{}")
	}
	s.reply.List(2)
	if err := s.reply.JSON(s.Item.Data, s.parsing()); err != nil {
		return err
	}
	return s.reply.JSON(context, s.parsing())
}

// result takes the item's result. It gives FALSE if R must make it plain first.
func (s *session) result(args sexp.Vector) error {
	var warnings [][]byte
	limit := int(s.Item.Limits.OutputBytes)
	text := new(sexp.JSON)
	walker := sexp.Walker{Heap: &s.heap, Sink: text, Root: "result", MaxBytes: limit, Warn: func(text []byte) { warnings = append(warnings, text) }}
	err := s.heap.Read(func() { walker.Walk(args.At(0), false) })
	switch {
	case errors.Is(err, sexp.ErrTooLarge):
		s.Abort(api.Errorf(api.CodeOutputLimit, "the result is larger than the limit of %s", humanize.IBytes(uint64(limit))))
	case err == nil:
		s.WriteOutput(text.Text)
		for _, warning := range warnings {
			s.Warn(warning)
		}
	case !errors.Is(err, sexp.ErrNotPlain):
		s.Fail(api.CodeInvalidOutput, []byte(err.Error()), nil, 0)
	}
	s.reply.Bool(err == nil)
	return nil
}

func (s *session) log(args sexp.Vector) error {
	s.Log(s.heap.String(args.At(0)))
	s.reply.Null()
	return nil
}

// fail ends the item with a code, a message, a stack and a line.
func (s *session) fail(args sexp.Vector) error {
	code := api.Code(s.heap.String(args.At(0)))
	if code != api.CodeCompileError && code != api.CodeInvalidOutput {
		code = api.CodeScriptError
	}
	s.Fail(code, s.heap.String(args.At(1)), s.heap.String(args.At(2)), s.heap.Int(args.At(3)))
	return nil
}

// helper takes an id and then the arguments, with a symbol for each that was not given.
func (s *session) helper(args sexp.Vector) error {
	id := s.heap.Int(args.At(0))
	if id < 0 || id >= helperCount {
		return errors.New("the host knows no such helper")
	}
	isAbsent := func(position int) bool { return s.heap.TypeOf(args.At(1+position)) == sexp.Symbol }
	given := len(helpers.Parameters(id))
	for given > 0 && isAbsent(given-1) {
		given--
	}
	encoded := new(sexp.HelperArguments)
	walker := sexp.Walker{Heap: &s.heap, Sink: encoded, Root: "an argument", MaxBytes: s.memoryLimit(), Gaps: sexp.GapsAreKept, Foreign: encoded.Other}
	encoded.OpenArray(false)
	for position := range given {
		if isAbsent(position) {
			encoded.Null()
		} else {
			walker.Walk(args.At(1+position), slices.Contains(helpers.ArrayArguments(id), position))
		}
	}
	result, err := s.Helper(id, encoded.Bytes)
	if err == nil {
		s.reply.HelperResult(result)
	}
	return err
}

var helperCount = len(helpers.Names())

// seed is for R's generator, which takes only 32 bits. An item's first is a
// permutation of its position, since random ones would repeat in a large batch.
func (s *session) seed() uint32 {
	if s.seeds++; s.seeds > 1 {
		return uint32(s.Random().Uint64())
	}
	keys, seed := rand.NewPCG(s.Item.Seed, 0), uint32(s.Item.Index)
	for range 4 {
		key := keys.Uint64()
		seed = (seed + uint32(key)) * (uint32(key>>32) | 1)
		seed ^= seed >> 16
	}
	return seed
}
