// Workbook runs a small workbook for two devices, and prints each one's verdict.
// It needs PETRI_URL and PETRI_API_KEY.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

// The macro cells, in order. Each gets the output of the cell above it as its data.
var macros = []struct{ name, source string }{
	{"mean", `return {mean: MathMEAN(json.trace)}`},
	{"verdict", `return {plot: ctx.plot_name.answer, device: ctx.$device.id, healthy: ctx.mean.mean > 0.5}`},
}

// The cells above the macros, as someone in the field filled them in.
var filledIn = []api.Cell{
	{Name: "Plot name", Kind: api.CellQuestion, Answer: []byte(`"north"`)},
	{Name: "Scan", Kind: api.CellProtocol, DeviceOutputs: map[string]json.RawMessage{
		"left": []byte(`{"trace": [0.7, 0.8]}`), "right": []byte(`{"trace": [0.2, 0.3]}`),
	}},
}

func main() {
	ctx, petri := context.Background(), client.New(os.Getenv("PETRI_URL"), os.Getenv("PETRI_API_KEY"))
	release, err := publish(ctx, petri)
	if err != nil {
		log.Fatal(err)
	}
	for _, device := range []string{"left", "right"} {
		verdict, err := run(ctx, petri, release, device)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(verdict))
	}
}

// publish pins the macros, so that later pushes leave this workbook as it is.
func publish(ctx context.Context, petri *client.Client) (release string, err error) {
	release, versions := "survey", map[string]int{}
	for _, macro := range macros {
		script, err := petri.Push(ctx, macro.name, api.ScriptSpec{Language: api.JavaScript, Source: macro.source})
		if err != nil {
			return "", err
		}
		versions[macro.name] = script.Version
		release += fmt.Sprint("-", script.Version)
	}
	_, err = petri.CreateRelease(ctx, release, versions)
	return release, err
}

func run(ctx context.Context, petri *client.Client, release, device string) (json.RawMessage, error) {
	cells := filledIn
	for _, macro := range macros {
		result, err := petri.Run(ctx, api.Item{Script: macro.name, Release: release, Upstream: cells, Device: fmt.Appendf(nil, `{"id": %q}`, device)})
		if err != nil {
			return nil, err
		}
		if result.Error != nil {
			return nil, fmt.Errorf("%s on %s: %w", macro.name, device, result.Error)
		}
		cells = append(cells, api.Cell{Name: macro.name, Kind: api.CellMacro, Output: result.Output})
	}
	return cells[len(cells)-1].Output, nil
}
