"""Compiles a script's constant regular expressions and date formats before the snapshot.

Python caches both, but an item starts with the caches as the snapshot left them.
"""

import contextlib
import re
import time
import warnings
from collections.abc import Iterator
from types import CodeType

from _petri.needs import code_objects, instructions

REGEX_FUNCTIONS = {"compile", "findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn"}
#: Beyond these numbers Python's caches start to forget.
MOST_PATTERNS, MOST_FORMATS = 200, 5
#: Loading must stay quick, whatever the script holds.
LONGEST_PATTERN = 2000


def fill_caches(script: CodeType, names: set[str]) -> None:
    codes = list(code_objects(script))
    with warnings.catch_warnings(action="error"):  # what warns is left for the item, to warn there
        if "re" in names:
            for strings, flags in [call for code in codes for call in _regex_calls(code)][:MOST_PATTERNS]:
                with contextlib.suppress(Exception):
                    pattern = re.compile(strings[0], flags)
                    if len(strings) > 1:
                        pattern.sub(strings[1], "")
        if "strptime" in names:
            formats = [text for code in codes for text in code.co_consts if _is_short_text(text) and "%" in text]
            for date_format in formats[:MOST_FORMATS]:
                with contextlib.suppress(Exception):
                    time.strptime("", date_format)


def _is_short_text(constant: object) -> bool:
    return isinstance(constant, str) and len(constant) <= LONGEST_PATTERN


def _regex_calls(code: CodeType) -> Iterator[tuple[list[str], int]]:
    """Guesses each call's leading constants and flags. A wrong guess only wastes an entry."""
    strings: list[str] = []
    flags, collecting = 0, False
    for operation, argument in instructions(code):
        if operation == "LOAD_ATTR" and (name := code.co_names[argument >> 1]) in REGEX_FUNCTIONS:
            if strings:
                yield strings, flags
            strings, flags, collecting = [], 0, True
        elif operation == "LOAD_ATTR" and name in re.RegexFlag.__members__ and name != "DEBUG":
            flags |= re.RegexFlag[name].value
        elif collecting and operation == "LOAD_CONST" and _is_short_text(code.co_consts[argument]):
            strings.append(code.co_consts[argument])
        elif operation != "PUSH_NULL":
            collecting = False
    if strings:
        yield strings, flags
