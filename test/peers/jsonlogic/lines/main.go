// Lines runs diegoholiveira/jsonlogic over JSON Lines, as `petri run` would: lines RULE ITEMS
package main

import (
	"bufio"
	"bytes"
	"log"
	"os"

	"github.com/diegoholiveira/jsonlogic/v3"
)

func main() {
	rule, items := read(os.Args[1]), read(os.Args[2])
	out := bufio.NewWriter(os.Stdout)
	for item := range bytes.Lines(items) {
		result, err := jsonlogic.ApplyRaw(rule, item)
		if err != nil {
			log.Fatal(err)
		}
		_, _ = out.Write(append(bytes.TrimSpace(result), '\n')) // Flush reports the error
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

func read(path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return text
}
