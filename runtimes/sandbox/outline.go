package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/petri-run/petri/runtimes/wasmbin"
)

// Even when it has a module's machine code, wazero decodes, validates and keeps
// every function body, which is most of a warm start. So a cache entry holds an
// outline, whose bodies only trap, and the real module's machine code under the
// name by which wazero looks for the outline's.

// outline takes a module that has been compiled into dir. It returns the outline,
// and what [machineCode] must say of dir for as long as the outline may be used.
func outline(ctx context.Context, dir string, binary []byte) (outline []byte, code string, err error) {
	module, err := wasmbin.Decode(binary)
	if err != nil {
		return nil, "", err
	}
	trap := wasmbin.Code{}.Op(wasmbin.Unreachable).Op(wasmbin.End)
	for i := range module.Funcs {
		module.Funcs[i].Locals, module.Funcs[i].Body = nil, trap
	}
	outline = module.Encode()

	before := machineCodeFiles(dir)
	if len(before) == 0 { // wazero interprets on this machine
		return binary, "", nil
	}
	if err := compileWith(ctx, dir, outline); err != nil {
		return nil, "", err
	}
	for _, path := range machineCodeFiles(dir) {
		if path != before[0] {
			err = os.Rename(before[0], path)
		}
	}
	return outline, machineCode(dir), err
}

func machineCodeFiles(dir string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(dir), "wazero-*/*") // fails only for a bad pattern
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// machineCode lists wazero's files in dir. It changes if wazero misses the real
// code, as on another kind of CPU, and compiles the outline itself.
func machineCode(dir string) (listing string) {
	for _, path := range machineCodeFiles(dir) {
		if info, err := os.Stat(path); err == nil {
			listing += fmt.Sprintln(info.Name(), info.Size())
		}
	}
	return listing
}
