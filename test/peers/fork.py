"""Native CPython, one fork of a warm parent per item: python fork.py SCRIPT ITEMS"""

import gc
import importlib
import json
import os
import sys
import textwrap
from pathlib import Path
from typing import Any

LIBRARIES = {"np": "numpy", "pd": "pandas"}


def main(source: str, items: list[str]) -> None:
    scope: dict[str, Any] = {
        alias: importlib.import_module(name) for alias, name in LIBRARIES.items() if f"{alias}." in source
    }
    exec("def macro(json):\n" + textwrap.indent(source, " "), scope)
    macro = scope["macro"]
    macro(json.loads(items[0]))  # so that no child pays for an import
    gc.freeze()
    for item in items:
        if pid := os.fork():
            os.waitpid(pid, 0)
        else:
            print(json.dumps(macro(json.loads(item))), flush=True)
            os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(), Path(sys.argv[2]).read_text().splitlines())
