package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/helpers"
)

// GuestModule is the import module of [GuestCalls].
const GuestModule = "petri"

// GuestCalls are the host functions that the interpreters share; guestkit's
// host.h describes each. The map is the caller's to add to.
func GuestCalls() map[string]HostFunc {
	withText := func(use func(*Instance, []byte)) HostFunc {
		return HostFunc{"ii:", func(in *Instance, stack []uint64) { use(in, in.Bytes(stack[0], stack[1])) }}
	}
	return map[string]HostFunc{
		"read_input":    {"i:", readInput},
		"output":        withText((*Instance).WriteOutput),
		"log":           withText((*Instance).Log),
		"warn":          withText((*Instance).Warn),
		"fail":          {"iiiiii:", fail},
		"format_number": {"Fi:i", formatNumber},
		"parse_number":  {"ii:F", parseNumber},
		"helper":        {"iii:i", callHelper},
		"fetch":         {"iiii:i", fetch},
		"read_reply":    {"i:", readReply},
	}
}

// CallWithInput calls export(data size, context size, seed), a function that
// takes its input with read_input.
func (in *Instance) CallWithInput(export string) error {
	_, err := in.Call(export, uint64(len(in.Item.Data)), uint64(len(in.Item.Context)), in.Random().Uint64())
	return err
}

func readInput(in *Instance, stack []uint64) {
	data, context := in.Item.Data, in.Item.Context
	into := in.Bytes(stack[0], uint64(len(data)+len(context)+2))[:0]
	into = append(append(into, data...), 0)
	_ = append(append(into, context...), 0)
}

func fail(in *Instance, stack []uint64) {
	codes := []api.Code{api.CodeScriptError, api.CodeCompileError, api.CodeInvalidOutput}
	kind := uint32(stack[0])
	if kind >= uint32(len(codes)) {
		in.Abort(in.MemoryError())
	}
	in.Fail(codes[kind], in.Bytes(stack[1], stack[2]), in.Bytes(stack[3], stack[4]), int(int32(stack[5])))
}

func formatNumber(in *Instance, stack []uint64) {
	const numberTextSize = 32
	stack[0] = uint64(len(jsontext.AppendFloat(in.Bytes(stack[1], numberTextSize)[:0], math.Float64frombits(stack[0]), 64)))
}

func parseNumber(in *Instance, stack []uint64) {
	number, _ := strconv.ParseFloat(string(in.Bytes(stack[0], stack[1])), 64) // out of range is an infinity
	stack[0] = math.Float64bits(number)
}

// Reply keeps the answer to a host call for read_reply, and returns what that
// call should: the answer's size, or the negated size of err's text.
func (in *Instance) Reply(answer []byte, err error) uint64 {
	if err != nil {
		in.reply = []byte(clip(err.Error(), api.MaxMessageBytes))
		return uint64(uint32(-int32(len(in.reply))))
	}
	in.reply = answer
	return uint64(len(answer))
}

func readReply(in *Instance, stack []uint64) {
	copy(in.Bytes(stack[0], uint64(len(in.reply))), in.reply)
}

// Helper runs a helper on encoded arguments. The result is valid until the next
// host call, and the error is one that the script may catch.
func (in *Instance) Helper(id int, args []byte) ([]byte, error) {
	result, err := helpers.Call(in.reply[:0], id, args, in.Item.Limits.MemoryBytes, func(fuel int64) error {
		in.Charge(fuel)
		return nil
	})
	if failure := new(api.Error); errors.As(err, &failure) {
		in.Abort(failure)
	}
	in.reply = result
	return result, err
}

func callHelper(in *Instance, stack []uint64) {
	stack[0] = in.Reply(in.Helper(int(uint32(stack[0])), in.Bytes(stack[1], stack[2])))
}

// Fetch sends a request for the script, which may catch the error.
func (in *Instance) Fetch(request *api.FetchRequest) (response *api.FetchResponse, err error) {
	if in.Item.Fetch == nil {
		return nil, errors.New("fetch is denied: no host is allowed for this script")
	}
	in.abortOn(in.meter.Wait(func(ctx context.Context) { response, err = in.Item.Fetch(ctx, request) }))
	return response, err
}

func fetch(in *Instance, stack []uint64) {
	stack[0] = in.Reply(in.fetchEncoded(in.Bytes(stack[0], stack[1]), in.Bytes(stack[2], stack[3])))
}

func (in *Instance) fetchEncoded(head, body []byte) ([]byte, error) {
	const maxHeadBytes = 1 << 20
	if len(head) > maxHeadBytes {
		return nil, fmt.Errorf("the request's URL and headers are over %d bytes", maxHeadBytes)
	}
	var request api.FetchRequest
	if json.Unmarshal(head, &request, api.LenientJSON) != nil {
		return nil, errors.New("the request's method, URL and headers must be text")
	}
	// The guest's memory is another item's soon. A body that is too large goes on cut short, to be denied and audited.
	request.Body = append([]byte(nil), body[:min(len(body), api.MaxFetchBytes+1)]...)
	response, err := in.Fetch(&request)
	if err != nil {
		return nil, err
	}
	withoutBody := *response
	withoutBody.Body = nil
	head, err = json.Marshal(withoutBody, jsontext.AllowInvalidUTF8(true))
	return append(append(head, '\n'), response.Body...), err
}
