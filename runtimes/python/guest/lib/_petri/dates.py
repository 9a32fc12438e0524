"""A short cut through datetime.strptime, which is slow Python, for formats of plain numbers."""

import contextlib
import sys
from datetime import datetime
from typing import Any

#: The directives that give datetime's arguments, in their order.
FIELDS = "YmdHMS"
DATE_FIELDS = 3


def prepare_formats(formats: list[str]) -> None:
    """Compiles the formats. What the short cut cannot parse goes the usual way, and so raises as usual."""
    module: Any = sys.modules["_strptime"]
    plain = {}
    for date_format in formats:
        with contextlib.suppress(Exception):
            module._strptime("", date_format)
        if pattern := module._regex_cache.get(date_format):
            fields = tuple(FIELDS[: max(DATE_FIELDS, len(pattern.groupindex))])
            if set(fields) == set(pattern.groupindex):
                plain[date_format] = pattern.match, fields
    usual = module._strptime_datetime

    def parse(cls: type[datetime], text: str, date_format: str) -> Any:
        if cls is datetime and date_format in plain:
            match, fields = plain[date_format]
            if (found := match(text)) and found.end() == len(text):
                try:
                    return cls(*map(int, found.group(*fields)))  # type: ignore[arg-type]
                except ValueError:
                    pass
        return usual(cls, text, date_format)

    module._strptime_datetime = parse
