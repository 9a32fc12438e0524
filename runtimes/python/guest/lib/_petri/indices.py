"""Widens index arrays in the numpy functions that keep a dtype and bypass ufuncs.

Indices have 32 bits here and 64 on users' machines. Libraries pass them on to C
as they are, so only a call from the script itself is widened.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from _petri.errors import SCRIPT_NAME

FUNCTIONS = ("einsum", "zeros_like", "ones_like", "empty_like", "full_like")


def install(np: Any) -> None:
    def widened(value: Any) -> Any:
        # An int32 that the script asked for has another type code.
        is_index = isinstance(value, np.ndarray) and value.dtype.char == np.dtype(np.intp).char
        return value.astype(np.int64) if is_index else value

    def widening(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if sys._getframe(1).f_code.co_filename == SCRIPT_NAME:
                args = tuple(map(widened, args))
            return function(*args, **kwargs)

        return call

    for name in FUNCTIONS:
        setattr(np, name, widening(getattr(np, name)))
