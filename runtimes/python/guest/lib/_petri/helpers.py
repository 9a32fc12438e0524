"""The helper library. The host does the arithmetic; the helpers here hand back the script's own objects."""

from collections.abc import Callable, Mapping
from typing import Any

import _petri_host

from _petri.values import NoJSONFormError, simplify


def bind(number: int, name: str, parameters: list[str]) -> Callable[..., Any]:
    """Makes the function that calls one of the host's helpers."""

    def helper(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(parameters):
            raise TypeError(f"{name} takes only {', '.join(parameters)}")
        if kwargs:
            args = _by_position(name, parameters, args, kwargs)
        return _petri_host.call_helper(number, args)

    helper.__name__ = helper.__qualname__ = name
    return helper


def _by_position(name: str, parameters: list[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    rest = parameters[len(args) :]
    for keyword in kwargs:
        if keyword not in rest:
            raise TypeError(f"{name}: {keyword} is not an argument, or is given twice")
    last = max(map(rest.index, kwargs))
    return (*args, *map(kwargs.get, rest[: last + 1]))


def _as_list(value: Any) -> list[Any] | None:
    """Returns the elements of a list, tuple, array or Series."""
    if hasattr(value, "tolist") or isinstance(value, range):
        try:
            value = simplify(value)
        except NoJSONFormError:
            return None
    return list(value) if isinstance(value, (list, tuple)) else None


def _whole(helper: str, argument: str, value: Any, least: int) -> int:
    try:
        return least if value is None else max(least, int(value))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{helper}: {argument} must be a number, not {value!r}") from None


def ArrayNth(list: Any, step: Any = 1, start: Any = 0) -> list[Any] | None:
    elements = _as_list(list)
    if elements is None:
        return None
    return elements[_whole("ArrayNth", "start", start, 0) :: _whole("ArrayNth", "step", step, 1)]


def ArrayZip(xs: Any, ys: Any) -> list[list[Any]] | None:
    xs, ys = _as_list(xs), _as_list(ys)
    if xs is None or ys is None or len(xs) != len(ys):
        return None
    return [[x, y] for x, y in zip(xs, ys, strict=True)]


def ArrayUnZip(pairs: Any) -> dict[str, list[Any]] | None:
    columns: dict[str, list[Any]] = {"x": [], "y": []}
    for pair in map(_as_list, _as_list(pairs) or [None]):
        if pair is None:
            return None
        x, y, *_ = *pair, None, None
        columns["x"].append(x)
        columns["y"].append(y)
    return columns


def _label_text(label: Any) -> str | None:
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return None if label is None else str(label)


def _labels(data: Any) -> list[str | None]:
    entries = _as_list(data.get("set")) if isinstance(data, Mapping) else None
    return [_label_text(entry.get("label")) if isinstance(entry, Mapping) else None for entry in entries or []]


def _positions(label: Any, data: Any) -> list[int]:
    wanted = _label_text(label)
    return [position for position, text in enumerate(_labels(data)) if text == wanted]


def _one_or_all(found: list[Any], always_list: bool) -> Any:
    return (found if always_list or len(found) > 1 else found[0]) if found else None


def GetIndexByLabel(label: Any, data: Any, list: bool = False) -> Any:
    return _one_or_all(_positions(label, data), list)


def GetProtocolByLabel(label: Any, data: Any, list: bool = False) -> Any:
    return _one_or_all([data["set"][position] for position in _positions(label, data)], list)


def GetLabelLookup(data: Any) -> dict[str, list[int]] | None:
    lookup: dict[str, list[int]] = {}
    for position, text in enumerate(_labels(data)):
        lookup.setdefault("unknown" if text is None else text, []).append(position)
    return lookup or None


def _messenger(kind: str) -> Callable[[Any, Any], None]:
    def add_message(message: Any, target: Any) -> None:
        if not isinstance(target, dict):
            raise TypeError(f"{kind}: target must be a dict, such as output")
        if not isinstance(target.get("messages"), dict):
            target["messages"] = {}
        earlier = target["messages"].get(kind)
        if not isinstance(earlier, list):
            target["messages"][kind] = [] if earlier is None else [earlier]
        target["messages"][kind].append(message)

    add_message.__name__ = add_message.__qualname__ = kind
    return add_message


OWN_HELPERS: list[Callable[..., Any]] = [
    *(ArrayNth, ArrayZip, ArrayUnZip, GetIndexByLabel, GetProtocolByLabel, GetLabelLookup),
    *map(_messenger, ("info", "warning", "danger")),
]
