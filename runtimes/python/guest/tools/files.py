"""Stages the files that the guest reads. Python source becomes bytecode.

Usage: files.py tree DIRECTORY SOURCE...      each file or package, into DIRECTORY
       files.py meson DIRECTORY BUILD...      what each meson build would install
"""

import importlib.util
import marshal
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from link import installed_files

GUEST_DIRECTORY = "/python"
#: Tests, and what needs a terminal, a compiler, files or a missing extension module.
LEFT_OUT = re.compile(
    r"(^|/)(tests?|conftest\.py|__pycache__|_examples|_pyinstaller|_precompute)(/|$)"
    r"|^(ctypes|curses|dbm|ensurepip|idlelib|pydoc_data|sqlite3|tkinter|turtledemo|venv)/"
    r"|^(antigravity|ssl|turtle)\.py|^numpy/distutils/|^scipy/(io|datasets)/"
)
#: numpy.testing imports this one.
KEPT = "numpy/_core/tests/_natype.py"


def python_files(name: str, source: Path) -> Iterator[tuple[str, Path]]:
    if source.is_dir():
        yield from ((f"{name}/{path.relative_to(source)}", path) for path in sorted(source.rglob("*.py")))
    elif name.endswith(".py"):
        yield name, source


def write_bytecode(directory: Path, name: str, source: Path) -> None:
    name = re.sub(r"__config__.+\.py", "__config__.py", name)
    target = directory / f"{name}c"
    if LEFT_OUT.search(name) and name != KEPT:
        return
    if target.exists() and target.stat().st_mtime > source.stat().st_mtime:
        return
    text = source.read_bytes()
    # Configuration modules record where they were built.
    for variable in ("GUEST", "BUILD_DIR"):
        text = text.replace(os.environ[variable].encode(), b".")
    code = compile(text, f"{GUEST_DIRECTORY}/{name}", "exec", dont_inherit=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))


def main(mode: str, directory: Path, paths: list[Path]) -> None:
    warnings.simplefilter("ignore", SyntaxWarning)
    for path in paths:
        roots = installed_files(path) if mode == "meson" else {path.name: path}
        for root, root_source in roots.items():
            for name, source in python_files(root, root_source):
                write_bytecode(directory, name, source)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), [Path(path) for path in sys.argv[3:]])
