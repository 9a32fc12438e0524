"""HTTP through the host's proxy, which is a script's only way out."""

import json as json_module
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import _petri_host

from _petri.values import NAN, Digits, NoJSONFormError, simplify

Pairs = Mapping[str, Any] | Iterable[tuple[str, Any]]


class FetchError(OSError):
    """The request was denied or failed, or raise_for_status() found an error status."""


class Headers(Mapping[str, str]):
    """Names match in any letter case, and the values of a repeated header are joined."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values: dict[str, str] = {}
        for name, value in pairs:
            earlier = self.get(name)
            self._values[name.lower()] = value if earlier is None else f"{earlier}, {value}"

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


class Response:
    def __init__(self, status: int, url: str, headers: Headers, content: bytes) -> None:
        self.status = self.status_code = status
        self.ok = 200 <= status < 300
        self.url = url
        self.headers = headers
        self.content = content

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", "replace")

    def json(self) -> Any:
        return json_module.loads(self.content)

    def raise_for_status(self) -> None:
        if self.status >= 400:
            raise FetchError(f"the server answered with status {self.status}")

    def __repr__(self) -> str:
        return f"<Response {self.status}>"


def fetch(
    url: str,
    method: str | None = None,
    *,
    headers: Pairs = (),
    params: Pairs = (),
    body: str | bytes | None = None,
    json: Any = None,
) -> Response:
    """Sends a request and waits for all of the answer. The method is GET, or POST if there is a body."""
    if not isinstance(url, str):
        raise TypeError(f"fetch: url must be a str, not {type(url).__name__}")
    pairs = [(str(name), str(value)) for name, value in (headers.items() if isinstance(headers, Mapping) else headers)]
    if json is not None:
        if body is not None:
            raise TypeError("fetch: give body or json, not both")
        body = json_module.dumps(json, default=_simplify, allow_nan=False)
        if "content-type" not in Headers(pairs):
            pairs.append(("content-type", "application/json"))
    if not isinstance(body, (str, bytes, bytearray, type(None))):
        raise TypeError(f"fetch: body must be str or bytes, not {type(body).__name__}; use json= for other values")
    method = method or ("GET" if body is None else "POST")
    head = json_module.dumps({"method": method.upper(), "url": _with_query(url, params), "headers": pairs})
    succeeded, reply = _petri_host.fetch(head, body.encode() if isinstance(body, str) else bytes(body or b""))
    if not succeeded:
        raise FetchError(reply.decode())
    line, _, content = reply.partition(b"\n")
    answer = json_module.loads(line)
    return Response(answer["status"], answer["url"], Headers(answer.get("headers", ())), content)


def _simplify(value: Any) -> Any:
    try:
        simpler = simplify(value)
    except NoJSONFormError as error:
        raise TypeError(f"fetch: a value in json {error}") from None
    return None if simpler is NAN else float(simpler) if isinstance(simpler, Digits) else simpler


def _with_query(url: str, params: Pairs) -> str:
    if not params:
        return url
    from urllib.parse import urlencode  # script.py imports it ahead for the scripts that fetch

    address = url.partition("#")[0]
    query = urlencode(params if isinstance(params, Mapping) else list(params), doseq=True)
    return f"{address}{'&' if '?' in address else '?'}{query}"
