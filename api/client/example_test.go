package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func Example() {
	ctx := context.Background()
	petri := client.New(os.Getenv("PETRI_URL"), os.Getenv("PETRI_API_KEY"))
	if _, err := petri.Push(ctx, "sum", api.ScriptSpec{Language: api.JavaScript, Source: "return json.a + json.b"}); err != nil {
		log.Fatal(err)
	}
	batch, err := petri.Submit(ctx, api.BatchRequest{Items: []api.Item{{Script: "sum", Data: []byte(`{"a": 1, "b": 2}`)}}})
	if err != nil {
		log.Fatal(err)
	}
	for envelope, err := range petri.Results(ctx, batch.ID, client.ResultOptions{Follow: true}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(envelope.Index, string(envelope.Output), envelope.Error)
	}
}
