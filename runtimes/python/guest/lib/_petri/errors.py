"""Describes exceptions and warnings by the author's lines alone."""

import itertools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

import _petri_host

SCRIPT_NAME = "script.py"
FAIL_SCRIPT, FAIL_COMPILE, FAIL_MEMORY = 0, 1, 3
MOST_CHARACTERS = 1 << 16
MOST_FRAMES = 40
MOST_CAUSES = 5
TOO_LARGE = (
    *("array is too big", "Maximum allowed dimension exceeded", "Maximum allowed size exceeded"),
    *("cannot fit 'int' into an index-sized integer", "repeated string is too long", "repeated bytes are too long"),
)

#: A line number and the name of the function that it is in.
Place = tuple[int, str]

source_lines: list[str] = []


def report(error: BaseException, caller: FrameType | None = None) -> NoReturn:
    """Ends the item. caller is the running frame, if the error has not unwound."""
    places = [*reversed(list(_callers(caller))), *_places(error)]
    message = _message(error)
    sections = [_section(places, message)]
    for cause in itertools.islice(_causes(error), MOST_CAUSES):
        if earlier := list(_places(cause)):
            sections.insert(0, _section(earlier, _message(cause)))
    stack = "\n\nThat led to another exception:\n\n".join(sections)
    failure = FAIL_MEMORY if _is_out_of_memory(error) else FAIL_SCRIPT
    _petri_host.fail(failure, _utf8(message), _utf8(stack), places[-1][0] if places else 0)


def report_compile_error(error: Exception) -> NoReturn:
    message, stack, line = _message(error), "", 0
    if isinstance(error, SyntaxError):
        message, line = f"{type(error).__name__}: {error.msg}", error.lineno or 0
        stack = f"{_frame((line, '<module>'))}\n{message}" if line else ""
    _petri_host.fail(FAIL_COMPILE, _utf8(message), _utf8(stack), line)


def show_warning(message: Warning | str, category: type[Warning], *_where: Any, **_more: Any) -> None:
    """Takes the place of warnings.showwarning."""
    place = next(_callers(sys._getframe()), None)
    _petri_host.warn(_utf8(f"{category.__name__}: {message}" + (f" (line {place[0]})" if place else "")))


def _utf8(text: str) -> bytes:
    return text[:MOST_CHARACTERS].encode("utf-8", "surrogatepass")


def _is_out_of_memory(error: BaseException) -> bool:
    """Sizes beyond 32 bits are refused in several ways before any memory is asked for."""
    if isinstance(error, (OverflowError, ValueError)):
        return _message(error).partition(": ")[2].startswith(TOO_LARGE)
    return isinstance(error, MemoryError)


def _causes(error: BaseException) -> Iterator[BaseException]:
    while (cause := error.__cause__ if error.__suppress_context__ else error.__context__) is not None:
        yield cause
        error = cause


def _message(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"SystemExit: the script called exit({error.code!r}); use return to finish early"
    try:
        text = str(error)
    except Exception:
        text = "<str() of the exception failed>"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _places(error: BaseException) -> Iterator[Place]:
    entry = error.__traceback__
    while entry is not None:
        if entry.tb_frame.f_code.co_filename == SCRIPT_NAME:
            yield entry.tb_lineno or 0, entry.tb_frame.f_code.co_name
        entry = entry.tb_next


def _callers(frame: FrameType | None) -> Iterator[Place]:
    while frame is not None:
        if frame.f_code.co_filename == SCRIPT_NAME:
            yield frame.f_lineno or 0, frame.f_code.co_name
        frame = frame.f_back


def _section(places: list[Place], message: str) -> str:
    frames = []
    for place, run in itertools.groupby(places):
        repeats = len(list(run)) - 1
        frames.append(_frame(place) + (f"\n  [and {repeats} more times]" if repeats else ""))
    if len(frames) > MOST_FRAMES:
        frames[MOST_FRAMES // 2 : -MOST_FRAMES // 2] = [f"  [{len(frames) - MOST_FRAMES} more frames]"]
    return "\n".join(["Traceback (most recent call last):", *frames, message])


def _frame(place: Place) -> str:
    line, function = place
    text = f"\n    {source_lines[line - 1].strip()[:200]}" if 0 < line <= len(source_lines) else ""
    return f'  File "{SCRIPT_NAME}", line {line}, in {function}{text}'
