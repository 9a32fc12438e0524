"""Shows a script the 64 bits of its author's machine, where the 32 here would change a result.

Libraries hand these values on to C as they are, so only the script's own uses are widened.
"""

import functools
import sys
from types import FunctionType
from typing import Any

from _petri.errors import SCRIPT_NAME

#: These keep the dtype of an array of indices, and bypass the ufuncs that widen it.
NUMPY_FUNCTIONS = ("einsum", "zeros_like", "ones_like", "empty_like", "full_like")
#: So does the compiled code of these.
SCIPY_MODULES = ("scipy.ndimage", "scipy.signal", "scipy.sparse")


def _is_called_by_script() -> bool:
    return sys._getframe(2).f_code.co_filename == SCRIPT_NAME


def widen_maxsize() -> None:
    """Scripts take sys.maxsize for "larger than any value", as in a search for the least."""
    narrow: int = vars(sys).pop("maxsize")

    def missing_attribute(name: str) -> int:
        if name != "maxsize":
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        return 2**63 - 1 if _is_called_by_script() else narrow

    vars(sys)["__getattr__"] = missing_attribute
    if csv := sys.modules.get("csv"):  # this is commonly given sys.maxsize
        set_limit = csv.field_size_limit
        vars(csv)["field_size_limit"] = lambda *limit: set_limit(*(min(size, narrow) for size in limit))


def widen_indices(package: str) -> None:
    if package == "numpy":
        for name in NUMPY_FUNCTIONS:
            _widen_arguments(sys.modules[package], name, count=None)
    elif package == "scipy":
        # Only the data, which comes first: a later array may be where the result goes.
        for module in (sys.modules[name] for name in SCIPY_MODULES):
            for name in module.__all__:
                if isinstance(member := vars(module).get(name), FunctionType):
                    _widen_arguments(module, name, count=1)
                elif isinstance(member, type) and name.endswith(("_array", "_matrix")):
                    _widen_arguments(member, "__init__", count=2)


def _widen_arguments(owner: object, name: str, count: int | None) -> None:
    import inspect  # numpy has loaded it, and the images without numpy need not

    function = getattr(owner, name)
    code = getattr(inspect.unwrap(function), "__code__", None)
    keywords = code.co_varnames[: count or 1] if code else ("prototype",)  # empty_like is written in C

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if _is_called_by_script():
            args = _widened(args[:count]) + args[count or len(args) :]
            kwargs = {key: _widened(value) if key in keywords else value for key, value in kwargs.items()}
        return function(*args, **kwargs)

    setattr(owner, name, call)


def _widened(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_widened, value))
    np = sys.modules["numpy"]
    # An int32 that the script asked for has another type code.
    is_index = isinstance(value, np.ndarray) and value.dtype.char == np.dtype(np.intp).char
    return value.astype(np.int64) if is_index else value
