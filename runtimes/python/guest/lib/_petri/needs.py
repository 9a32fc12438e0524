"""Finds the modules that a script uses, so that they are imported once and not by every item."""

from collections.abc import Iterator
from opcode import opname
from types import CodeType
from typing import Any

#: The names that are in scope without an import, and the module behind each.
IMPLICIT_MODULES = {"np": "numpy", "pd": "pandas", "scipy": "scipy"}
#: With these built-in functions a script can reach any module.
DYNAMIC_FUNCTIONS = {"__import__", "eval", "exec", "globals"}
#: Methods and keywords that make pandas import scipy.
PANDAS_USES_SCIPY = {"corr", "corrwith", "interpolate", "win_type"}


class Needs:
    def __init__(self, script: CodeType) -> None:
        #: Each imported module, with the names that are taken from it.
        self.imports: list[tuple[str, tuple[str, ...]]] = []
        #: Every global, attribute and keyword that the script mentions.
        self.names: set[str] = set()
        #: The globals that it reads before its top level has bound them.
        self._inherited: set[str] = set()
        self._bound: set[str] = set()
        for code in code_objects(script):
            self._scan(code, is_top_level=code is script)
        self.imports += [(module, ()) for name, module in IMPLICIT_MODULES.items() if name in self._inherited]

    def profile(self) -> str:
        """Names the smallest of the host's profiles that has all that the script needs."""
        packages = {module.partition(".")[0] for module, _ in self.imports}
        if "pandas" in packages and self.names & PANDAS_USES_SCIPY:
            packages.add("scipy")
        if (
            packages >= {"pandas", "scipy"}
            or packages & {"importlib", "pkgutil"}
            or self._inherited & DYNAMIC_FUNCTIONS
        ):
            return "full"
        return next((name for name in ("scipy", "pandas", "numpy") if name in packages), "base")

    def _scan(self, code: CodeType, *, is_top_level: bool) -> None:
        self.names.update(code.co_names)
        constant: Any = None
        for operation, argument in instructions(code):
            if operation == "LOAD_CONST":
                constant = code.co_consts[argument]
            elif operation == "CALL_KW":
                self.names.update(constant)
            elif operation == "IMPORT_NAME":
                self.imports.append((code.co_names[argument], constant or ()))
            elif operation == "STORE_NAME" and is_top_level:
                self._bound.add(code.co_names[argument])
            elif operation in ("LOAD_NAME", "LOAD_GLOBAL"):
                self._read(code.co_names[argument >> (operation == "LOAD_GLOBAL")])

    def _read(self, name: str) -> None:
        if name not in self._bound:
            self._inherited.add(name)


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from code_objects(inner)


def instructions(code: CodeType) -> Iterator[tuple[str, int]]:
    high = 0
    for operation, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if opname[operation] == "EXTENDED_ARG":
            high = (high | argument) << 8
        elif operation:
            yield opname[operation], high | argument
            high = 0
