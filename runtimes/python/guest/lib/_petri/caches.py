"""Prepares a script's constant regular expressions, date formats and time zones before the snapshot.

Python caches all three, but an item starts with the caches as the snapshot left them.
"""

import contextlib
import itertools
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from types import CodeType

from _petri.dates import prepare_formats
from _petri.needs import code_objects, instructions

REGEX_FUNCTIONS = {"compile", "findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn"}
#: Each module's function that reads a time zone, and keeps it.
ZONE_READERS = {"zoneinfo": "ZoneInfo", "pytz": "timezone", "dateutil.tz": "gettz"}
#: Beyond these numbers Python's caches start to forget.
MOST_PATTERNS, MOST_FORMATS, MOST_ZONES = 200, 5, 8
#: Loading must stay quick, whatever the script holds.
LONGEST_PATTERN = 2000


def fill_caches(script: CodeType, names: set[str]) -> None:
    codes = list(code_objects(script))
    texts = [text for code in codes for text in code.co_consts if _is_short_text(text)]
    with warnings.catch_warnings(action="error"):  # what warns is left for the item, to warn there
        if "re" in names:
            named = _named_texts(script)
            for call in [call for code in codes for call in _regex_calls(code, named)][:MOST_PATTERNS]:
                _attempt(_compile_regex, *call)
        if "strptime" in names:
            prepare_formats([text for text in texts if "%" in text][:MOST_FORMATS])
        for zone in [text for text in texts if _looks_like_zone(text)][:MOST_ZONES]:
            for module, reader in ZONE_READERS.items():
                if module in sys.modules:
                    _attempt(getattr(sys.modules[module], reader), zone)


def _attempt(function: Callable[..., object], *args: object) -> None:
    with contextlib.suppress(Exception):
        function(*args)


def _is_short_text(constant: object) -> bool:
    return isinstance(constant, str) and len(constant) <= LONGEST_PATTERN


def _looks_like_zone(text: str) -> bool:
    area, slash, place = text.partition("/")
    return text == "UTC" or bool(slash and area.isalpha() and area[0].isupper() and place[:1].isupper())


def _compile_regex(strings: list[str], flags: int) -> None:
    pattern = re.compile(strings[0], flags)
    if len(strings) > 1:
        pattern.sub(strings[1], "")


def _named_texts(script: CodeType) -> dict[str, str]:
    """Finds what the top level assigns as in NAME = "text"."""
    return {
        script.co_names[name]: script.co_consts[constant]
        for (first, constant), (second, name) in itertools.pairwise(instructions(script))
        if (first, second) == ("LOAD_CONST", "STORE_NAME") and _is_short_text(script.co_consts[constant])
    }


def _regex_calls(code: CodeType, named: dict[str, str]) -> Iterator[tuple[list[str], int]]:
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
        elif collecting and operation == "LOAD_GLOBAL" and code.co_names[argument >> 1] in named:
            strings.append(named[code.co_names[argument >> 1]])
        elif operation != "PUSH_NULL":
            collecting = False
    if strings:
        yield strings, flags
