"""Makes longjmp and C++ exceptions work without WebAssembly's exception handling.

A filter for the assembly that LLVM's Emscripten lowering writes. That lowering
sends each call that may be caught through an invoke_* function and then reads
the word __THREW__, but leaves the unwinding to JavaScript. Here a throw sets
the word and returns, and so does every function that finds it set after a call,
until an invoke_* is reached. shim/unwind.cc is the other half.
"""

import re
import sys
from collections.abc import Iterable, Iterator

THROWERS = {
    "__cxa_throw": "unwind_throw",
    "__cxa_rethrow": "unwind_rethrow",
    "_ZSt17rethrow_exceptionSt13exception_ptr": "unwind_throw_pointer",
}
THROWER = re.compile(r"\b(" + "|".join(THROWERS) + r")\b")
CALL = re.compile(r"\tcall(?:_indirect)?\s+(\S*)")
RETURNS_NORMALLY = re.compile(
    r"invoke_|_?Py|__Pyx|__cxa_|__wasm_|llvm_eh|[gs]etTempRet0|__\w+[td][fi][23]?$|_Z[nd][wl]"
    r"|(malloc|free|strlen|mem\w+|(exp|log|log1p|expm1|pow|sin|cos|tan|ldexp|frexp|fmod)[fl]?)$"
)
DEFINITION = re.compile(r"([\w.$]+):")
SIGNATURE = re.compile(r"\t\.functype\s+(\S+) \(.*\) -> \((\w*)\)")


def add_returns(lines: Iterable[str]) -> Iterator[str]:
    label = result = ""
    for line in lines:
        if line.startswith(("\t.import_module", "\t.import_name")):
            continue
        if not line.startswith(("\t.asci", "\t.int8")):
            line = THROWER.sub(lambda match: THROWERS[match[1]], line)
        yield line
        if definition := DEFINITION.match(line):
            label = definition[1]
        elif (signature := SIGNATURE.match(line)) and signature[1] == label:
            result = signature[2]
        elif (call := CALL.match(line)) and not RETURNS_NORMALLY.match(call[1]):
            dummy = f"\t{result}.const {'0x0p0' if result[0] == 'f' else 0}\n" if result else ""
            yield f"\ti32.const 0\n\ti32.load __THREW__\n\tif\n{dummy}\treturn\n\tend_if\n"


if __name__ == "__main__":
    sys.stdout.writelines(add_returns(sys.stdin))
