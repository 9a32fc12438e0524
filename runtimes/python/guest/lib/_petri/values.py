"""The read-only containers of ``ctx``, and the JSON forms of values that the shim does not know."""

import datetime
import enum
import numbers
import sys
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

NAN = float("nan")


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise TypeError("ctx is read-only; change a copy.deepcopy() of it instead")


class ReadOnlyDict(dict[str, Any]):
    """Copies of it are ordinary dicts."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    # Libraries that rebuild a container by its type mean to change the new one.
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return dict(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class ReadOnlyList(list[Any]):
    """Copies of it are ordinary lists."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __new__(cls, *args: Any) -> Any:
        return list(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class Digits(str):
    """A number that is written as it is spelled."""

    __slots__ = ()


class NoJSONFormError(Exception):
    """The message reads on from the name of the value's place in the result."""


def simplify(value: Any) -> Any:
    """Returns something nearer to JSON than value. NaN stands for anything missing."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
        return _simplify_numpy(value, numpy)
    if pandas and (simpler := _simplify_pandas(value, pandas)) is not value:
        return simpler
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Collection) and not isinstance(value, (bytes, bytearray, memoryview)):
        return list(value)
    if hasattr(type(value), "__dataclass_fields__"):
        return {field.name: getattr(value, field.name) for field in sys.modules["dataclasses"].fields(value)}
    return _simplify_scalar(value)


def _simplify_scalar(value: Any) -> Any:
    if isinstance(value, datetime.datetime):
        # The guest's local time is UTC.
        text = value.isoformat()
        return text.removesuffix("+00:00") + ("" if value.utcoffset() else "Z")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, numbers.Real):
        return float(value)
    if (decimal := sys.modules.get("decimal")) and isinstance(value, decimal.Decimal):
        return Digits(value) if value.is_finite() else NAN
    if (uuid := sys.modules.get("uuid")) and isinstance(value, uuid.UUID):
        return str(value)
    raise _no_form(type(value).__name__)


def _no_form(type_name: str) -> NoJSONFormError:
    return NoJSONFormError(f"is of type {type_name}, which has no JSON form")


def _simplify_numpy(value: Any, numpy: Any) -> Any:
    dtype = value.dtype
    if dtype.kind in "biufOUT" and dtype.char != "g":
        if type(value) is not numpy.ndarray and hasattr(value, "filled") and value.mask.any():
            return NAN if value.ndim == 0 else list(value)
        return value.tolist()
    if isinstance(value, numpy.ndarray):
        return value[()] if value.ndim == 0 else list(numpy.asarray(value))
    if dtype.names:
        return {name: value[name] for name in dtype.names}
    if dtype.kind in "Mm" and numpy.isnat(value):
        return NAN
    if dtype.kind == "M":
        if numpy.datetime_data(dtype)[0] in "YMWD":
            return str(numpy.datetime_as_string(value, unit="D"))
        seconds, _, fraction = str(value + numpy.timedelta64(0, "s")).partition(".")
        return f"{seconds}.{fraction}".rstrip("0").rstrip(".") + "Z"
    if dtype.kind == "f":
        return float(value)
    raise _no_form(dtype.name)


def _simplify_pandas(value: Any, pandas: Any) -> Any:
    if value is pandas.NA or value is pandas.NaT:
        return NAN
    if isinstance(value, (pandas.Period, pandas.Interval)):
        return str(value)
    if isinstance(value, (pandas.Series, pandas.Index)):
        return value.tolist()
    if not isinstance(value, pandas.DataFrame):
        return value
    # An index that is more than row numbers is data, such as the keys of a groupby.
    labels = value.index.names
    if (any(labels) or value.index.dtype.kind not in "iu") and not set(labels) <= set(value.columns):
        value = value.reset_index()
    if not value.columns.is_unique:
        raise NoJSONFormError("is a data frame with two columns of one name")
    return [dict(zip(value.columns, row, strict=True)) for row in value.itertuples(index=False, name=None)]


def with_text_keys(mapping: dict[Any, Any]) -> dict[str, Any]:
    """Spells each key as json.dumps would."""
    renamed = {}
    for key, value in mapping.items():
        text = _key_text(key)
        if text in renamed:
            raise NoJSONFormError(f"has two keys that are both written as {text!r}")
        renamed[text] = value
    return renamed


def _key_text(key: Any) -> str:
    if isinstance(key, str):
        return str.__str__(key)
    if key is None or isinstance(key, bool):
        return {None: "null", True: "true", False: "false"}[key]
    if isinstance(key, int):
        return int.__repr__(key)
    if isinstance(key, float):
        return float.__repr__(key).replace("nan", "NaN").replace("inf", "Infinity")
    if isinstance(key, Collection):
        raise NoJSONFormError(f"has a key of type {type(key).__name__}, which has no JSON form")
    return _key_text(simplify(key))
