// Command wasm is a Petri script in Go. It totals an order:
//
//	GOOS=wasip1 GOARCH=wasm go build -o total.wasm ./docs/examples/wasm
//	echo '{"cents":[250,100]}' | petri run total.wasm
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

func main() {
	if err := total(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func total() error {
	var order struct{ Cents []int64 }
	if err := json.NewDecoder(os.Stdin).Decode(&order); err != nil {
		return err
	}
	var context struct{ Shipping int64 }
	if err := json.Unmarshal([]byte(os.Getenv("PETRI_CONTEXT")), &context); err != nil {
		return err
	}
	if len(order.Cents) == 0 {
		return errors.New("the order is empty")
	}
	sum := context.Shipping
	for _, cents := range order.Cents {
		sum += cents
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"total": sum, "day": time.Now().Format(time.DateOnly)})
}
