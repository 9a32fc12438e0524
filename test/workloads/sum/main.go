// Sum is sum.js as a WASI command.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
)

func main() {
	var item struct{ A, B int64 }
	if err := json.NewDecoder(os.Stdin).Decode(&item); err != nil {
		log.Fatal(err)
	}
	fmt.Printf(`{"sum":%d}`, item.A+item.B)
}
