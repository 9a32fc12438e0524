"""The module that ../shim/host_module.c defines."""

from types import CodeType
from typing import Any, NoReturn

def call_helper(number: int, args: tuple[Any, ...], /) -> Any:
    """Runs one of the host's helpers. Misuse is a ValueError."""

def fail(failure: int, message: bytes, stack: bytes, line: int, /) -> NoReturn:
    """Ends the item. failure is one of guestkit's Failure."""

def fetch(head: str, body: bytes, /) -> tuple[bool, bytes]:
    """Returns whether an answer came, and then that answer or the reason."""

def need_profile(name: str, /) -> NoReturn:
    """Abandons loading, for the host to start again from another snapshot."""

def seal(script: CodeType | None, random: object, numpy_bit_generator: object, /) -> None:
    """Readies memory for a snapshot, and notes the generators that each item must refill."""

def warn(text: bytes, /) -> None: ...
