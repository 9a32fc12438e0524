// Probe is the wasm script of the limits' tests. Its data is [ORDER, A, B].
package main

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"
)

func main() {
	// One allocation, since this heap never shrinks.
	data := make([]byte, 10<<20+1)
	size, _ := io.ReadFull(os.Stdin, data)
	parts := bytes.Split(data[1:size-1], []byte(","))
	os.Stdout.Write(obey(string(bytes.Trim(parts[0], `"`)), parts[1], parts[2]))
}

func obey(order string, a, b []byte) []byte {
	switch order {
	case "join":
		return slices.Concat(a[:len(a)-1], a[1:len(a)-1], b[1:])
	case "wrap":
		return slices.Concat([]byte("[["), a, []byte("]]"))
	case "size":
		return strconv.AppendInt(nil, int64(len(a)-2), 10)
	}
	count, _ := strconv.Atoi(string(a))
	size, _ := strconv.Atoi(string(b))
	for range count {
		if order == "log" {
			os.Stderr.Write(append(bytes.Repeat([]byte("a"), size), '\n'))
		}
	}
	return a
}
