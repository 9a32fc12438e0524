"""Prepares a script, and the scope that it runs in, before the snapshot is taken."""

import builtins
import json
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, NoReturn

import _petri_host

from _petri import errors, helpers, profiles, widths
from _petri.caches import fill_caches
from _petri.fetch import FetchError, fetch
from _petri.needs import IMPLICIT_MODULES, Needs

#: See patches/python3.13/top-level-return.patch.
ALLOW_TOP_LEVEL_RETURN = 0x10000


def prepare(source: bytes, step: dict[str, Any]) -> None:
    """Does the step that the host asks for; see ../../../profile.go."""
    if "helpers" in step:
        _set_up(step["helpers"])
    if "import" in step:
        _import(step["import"])
    # A profile is sealed as an empty script would be, so that loading one writes few of its pages.
    _seal(_load(source, step["load_in"]) if "load_in" in step else compile("", errors.SCRIPT_NAME, "exec"))


def _set_up(host_list: list[dict[str, Any]]) -> None:
    host_helpers = [helpers.bind(number, **helper) for number, helper in enumerate(host_list)]
    # As built-ins they leave the script's globals to the script.
    vars(builtins).update({function.__name__: function for function in host_helpers + helpers.OWN_HELPERS})
    vars(builtins).update(fetch=fetch, FetchError=FetchError, json_module=json, exit=sys.exit, quit=sys.exit)
    sys.stderr.reconfigure(errors=sys.stdout.errors)  # type: ignore[attr-defined]
    warnings.showwarning = errors.show_warning
    # Fuel already bounds the time that long numbers take.
    sys.set_int_max_str_digits(0)


def _import(package: str) -> None:
    profiles.prepare(package)
    for name, module in IMPLICIT_MODULES.items():
        if module in sys.modules:
            setattr(builtins, name, sys.modules[module])


def _load(source: bytes, profile: str) -> CodeType:
    errors.source_lines = [line.decode("utf-8-sig", "replace") for line in source.splitlines()]
    try:
        code: CodeType = compile(source, errors.SCRIPT_NAME, "exec", ALLOW_TOP_LEVEL_RETURN, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        errors.report_compile_error(error)
    needs = Needs(code)
    if needs.profile() != profile:
        _petri_host.need_profile(needs.profile())
    for module, names in [*needs.imports, *_lazy_imports(needs)]:
        try:
            __import__(module, fromlist=names)
        except Exception:  # the script's own import will raise it, on its line
            continue
    fill_caches(code, needs.names)
    if "maxsize" in needs.names:
        widths.widen_maxsize()
    if socket := sys.modules.get("socket"):
        socket.socket.__init__ = _refuse_socket
    return code


def _refuse_socket(*_args: object, **_kwargs: object) -> NoReturn:
    """WASI refuses too, but says only "Not supported"."""
    raise OSError("sockets are not part of Petri's Python; use fetch()")


def _lazy_imports(needs: Needs) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Lists the modules that libraries import only when an attribute is first used."""
    if numpy := sys.modules.get("numpy"):
        yield "numpy", tuple(sorted(needs.names & numpy.__numpy_submodules__))
    if scipy := sys.modules.get("scipy"):
        yield "scipy", tuple(sorted(needs.names.intersection(scipy.submodules)))
    if "strptime" in needs.names:
        yield "_strptime", ()
    if "fetch" in needs.names:
        yield "urllib.parse", ()


def _seal(code: CodeType) -> None:
    # The snapshot freezes these two generators, so the shim refills them for each item.
    random, numpy_random = sys.modules.get("random"), sys.modules.get("numpy.random")
    _petri_host.seal(code, random and random._inst, numpy_random and numpy_random.get_bit_generator().capsule)
