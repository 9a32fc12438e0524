"""Prepares extension modules to be linked statically, as if each were a shared library.

Usage: link.py OUTPUT_DIRECTORY LAPACK_DIRECTORY [MESON_BUILD_DIRECTORY...]

It writes an object for each module, with every definition local, and glue.c,
which registers the modules and defines what they call and nothing else defines.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from wasm_object import SECTION_SYMBOL, WasmObject

C_TYPES = {"i": "int", "j": "long long", "f": "float", "d": "double", "v": "void"}
FORTRAN_NAME = re.compile(r"[a-z][a-z0-9_]*_")
#: Tables of all BLAS and LAPACK for other compiled code. Only the entries that some uses are linked.
ROUTINE_TABLES = {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}
CYTHON_IMPORT = re.compile(r'__Pyx_ImportFunction\w*\(\w+, "(\w+)"')


def installed_files(build: Path) -> dict[str, Path]:
    """Maps paths below site-packages to their sources, which may not have been built."""
    plan = json.loads((build / "meson-info/intro-installed.json").read_text())
    return {target.split("site-packages/")[-1]: Path(source) for source, target in plan.items()}


def extension_modules(build: Path) -> dict[str, Path]:
    return {
        target.split(".")[0].replace("/", "."): source
        for target, source in installed_files(build).items()
        if target.endswith(".so") and not source.name.startswith("libsf_error_state")
    }


def init_function(module: str) -> str:
    return "PyInit_" + module.replace(".", "_")


def prototype(name: str, signature: str) -> str:
    parameters = ", ".join(f"{C_TYPES[kind]} a{i}" for i, kind in enumerate(signature[1:]))
    return f"{C_TYPES[signature[0]]} {name}({parameters or 'void'})"


def arguments(first: int, signature: str) -> str:
    return ", ".join(f"a{i}" for i in range(first, len(signature) - 1))


def fortran_adapter(name: str, routine: str, wanted: str, actual: str) -> str:
    """WebAssembly traps on any mismatch, and C callers leave out the lengths of strings."""
    given = len(wanted) - 1
    call = f"{routine}({', '.join(f'a{i}' if i < given else '1' for i in range(len(actual) - 1))})"
    body = f"{call};" if wanted[0] == "v" else f"{call}; return 0;" if actual[0] == "v" else f"return {call};"
    return f"{prototype(routine, actual)};\n{prototype(name, wanted)} {{ {body} }}"


def unwinding_helper(name: str, signature: str) -> str | None:
    """Defines one of the functions that tools/unwind.py's input calls."""
    if name.startswith("__cxa_find_matching_catch_"):
        types = f"(int[]){{{arguments(0, signature) or 0}}}"
        return f"{prototype(name, signature)} {{ return unwind_match({types}, {len(signature) - 1}); }}"
    if not name.startswith("invoke_"):
        return None
    call = f"(({prototype('(*)', signature[0] + signature[2:])})a0)({arguments(1, signature)})"
    keep, give = ("", "") if signature[0] == "v" else (f"{C_TYPES[signature[0]]} result = ", " return result;")
    return f"{prototype(name, signature)} {{ void *top = stack_top(); {keep}{call}; set_stack_top(top);{give} }}"


class Linker:
    def __init__(self, lapack: Path, builds: list[Path]) -> None:
        self.modules = {
            name: path for build in builds for name, path in extension_modules(build).items() if path.exists()
        }
        self.routines = {
            symbol.name: symbol.signature
            for path in (lapack.glob("*.o") if builds else [])
            for symbol in WasmObject(path.read_bytes()).symbols
            if symbol.defined and symbol.signature
        }
        self.used_entries = {
            f"{entry}_"
            for path in self.modules.values()
            for source in Path(f"{path}.p").rglob("*.c*")
            if source.suffix in (".c", ".cpp")
            for entry in CYTHON_IMPORT.findall(source.read_text())
        }
        self.definitions: dict[str, str] = {}

    def is_needed(self, module: str, routine: str) -> bool:
        if module in ROUTINE_TABLES:
            return routine in self.used_entries or not routine.startswith(tuple("sdcz")) or module.endswith("blas")
        # numpy.linalg computes in double precision, whatever it is given.
        return not (module.startswith("numpy.") and routine.startswith(("s", "c")))

    def bind_routine(self, module: str, routine: str, signature: str) -> str:
        if routine in self.routines and self.is_needed(module, routine):
            name = f"{routine}as_{signature}"
            self.definitions[name] = fortran_adapter(name, routine, signature, self.routines[routine])
        else:
            name = f"{routine}missing_{signature}"
            self.definitions[name] = f'{prototype(name, signature)} {{ fail_not_built("{routine[:-1]}"); }}'
        return name

    def localize(self, module: str) -> bytes:
        # Cython records the absolute path of its source. Blanking it in place moves no data.
        build = os.environ["BUILD_DIR"].encode()
        wasm = WasmObject(self.modules[module].read_bytes().replace(build, b"/" * len(build)))
        for symbol in wasm.symbols:
            if symbol.defined and symbol.name == "PyInit_" + module.rpartition(".")[2]:
                symbol.rename(init_function(module))
            elif symbol.defined and symbol.kind != SECTION_SYMBOL:
                symbol.make_local()
            elif symbol.signature and FORTRAN_NAME.fullmatch(symbol.name):
                symbol.rename(self.bind_routine(module, symbol.name, symbol.signature))
            elif symbol.signature and (helper := unwinding_helper(symbol.name, symbol.signature)):
                self.definitions[symbol.name] = helper
        return wasm.encode()

    def glue(self) -> Iterator[str]:
        yield '#include "glue.h"'
        yield from (definition for _, definition in sorted(self.definitions.items()))
        yield from (f"PyObject *{init_function(module)}(void);" for module in sorted(self.modules))
        yield "struct _inittab extension_modules[] = {"
        yield from (f'  {{"{module}", {init_function(module)}}},' for module in sorted(self.modules))
        yield "  {0},\n};\n"


def main(output: Path, lapack: Path, *builds: Path) -> None:
    linker = Linker(lapack, list(builds))
    for module in linker.modules:
        (output / f"{module}.o").write_bytes(linker.localize(module))
    (output / "glue.c").write_text("\n".join(linker.glue()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
