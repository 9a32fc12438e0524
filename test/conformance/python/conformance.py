"""Runs one test file inside the sandbox, and tells main.go about each test through fetch."""

import importlib
import os
import sys
import tempfile
import unittest
from collections.abc import Callable, Generator, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar
from unittest.mock import MagicMock

import pytest
from _pytest.config import default_plugins

T = TypeVar("T")

#: Test files import these at the top, though few of their tests use them.
ABSENT_MODULES = ("ctypes", "mmap", "hypothesis")
ABSENT_SUFFIXES = ("_tests", "._simd", ".lapack_lite", "._test_internal", "._test_multivariate", "_odeint_banded")
#: What an error says when a test needs something that the sandbox does not have.
UNAVAILABLE = (
    *("has no attribute 'pipe'", "Absent", "'NoneType' object has no attribute 'c_"),
    *("Read-only file system", "No module named", "can't start new thread", "not part of Petri's Python"),
    *("does not support processes", "Not supported", "No such file or directory: '/tmp", "lacks support"),
)


class Absent(type):
    """Skips the test that uses it."""

    was_used = False

    def __call__(cls, *_args: Any, **_kwargs: Any) -> Any:
        Absent.was_used = True  # some tests catch the exception
        raise unittest.SkipTest(f"needs {cls.__name__}")

    def __getattr__(cls, name: str) -> Any:
        Absent.was_used = True
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        return Absent(f"{cls.__name__}.{name}", (), {})

    def __mul__(cls, _count: int) -> Any:
        return cls

    __rmul__ = __mul__


class AbsentModules:
    def find_spec(self, name: str, *_args: Any) -> ModuleSpec | None:
        absent = name.partition(".")[0] in ABSENT_MODULES or name.endswith(ABSENT_SUFFIXES)
        return ModuleSpec(name, self, is_package=True) if absent else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Hypothesis's decorators swallow their tests, which are then not counted.
        source = MagicMock() if module.__name__.startswith("hypothesis") else Absent(module.__name__, (), {})
        vars(module).update(__getattr__=lambda name: getattr(source, name), get_fpu_mode=lambda: None)
        vars(module)["__version__"] = "6.130"


class Runner:
    def __init__(self, job: dict[str, Any], fetch: Callable[..., Any]) -> None:
        self.job = job
        self.fetch = fetch
        self.outcome = self.detail = ""

    def sample(self, tests: list[T], name: Callable[[T], str]) -> list[T]:
        """Takes evenly spaced tests, less those that an earlier instance got through."""
        tests = [test for test in tests if self.job["match"] in name(test)]
        most = self.job["most"] or len(tests)
        if len(tests) > most:
            tests = [tests[i * len(tests) // most] for i in range(most)]
        return tests[self.job["done"] :]

    def tell(self, test: str, outcome: str, detail: str = "") -> None:
        if outcome == "failed" and (Absent.was_used or any(phrase in detail for phrase in UNAVAILABLE)):
            outcome = "unavailable"
        Absent.was_used = False
        self.fetch("http://conformance/", json={"test": test, "outcome": outcome, "detail": detail[-3000:]})

    def run_unittest(self) -> None:
        module = importlib.import_module(self.job["file"].removesuffix(".py").replace("/", "."))
        for test in self.sample(list(_flatten(unittest.defaultTestLoader.loadTestsFromModule(module))), _name):
            self.tell(_name(test), "started")
            result = unittest.TestResult()
            unittest.TestSuite([test]).run(result)
            problems = "".join(text for _, text in result.errors + result.failures)
            self.tell(_name(test), "failed" if problems else "skipped" if result.skipped else "passed", problems)

    def run_pytest(self) -> None:
        plugins = [
            f"-pno:{name}" for name in ("cacheprovider", "faulthandler", "logging", "terminal", "junitxml", "pastebin")
        ]
        options = ["--assert=plain", "--capture=sys", "--rootdir=/python", "-m", "not slow and not xslow"]
        options.append("--override-ini=consider_namespace_packages=true")  # the packages have no __init__.py source
        status = pytest.main([*plugins, *options, f"/python/{self.job['file']}"], plugins=[self])
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            raise RuntimeError(f"pytest ended with {status!r}")

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        parser.addoption("--verbose", default=0)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = self.sample(items, lambda item: item.nodeid.partition("::")[2])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed and not self.job["done"]:
            self.tell("(whole file)", report.outcome, str(report.longrepr))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        name = item.nodeid.partition("::")[2]
        self.outcome, self.detail = "passed", ""
        # pytest's own reports parse source files, which takes longer than the tests.
        item.repr_failure = item._repr_failure_py = _describe  # type: ignore[method-assign,assignment]
        self.tell(name, "started")
        result = yield
        self.tell(name, self.outcome, self.detail)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # An expected failure that passes was expected of 32-bit integers.
        if not report.passed and self.outcome == "passed" and "XPASS" not in str(report.longrepr):
            self.outcome, self.detail = report.outcome, str(report.longrepr)


def _describe(failure: pytest.ExceptionInfo[BaseException], **_options: object) -> str:
    places = [f"{entry.path}:{entry.lineno + 1}" for entry in failure.traceback[-8:] if "pytest" not in str(entry.path)]
    return "\n".join([*places, f"{failure.typename}: {str(failure.value).strip()[:1500]}"])


def _flatten(suite: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    else:
        for member in suite:
            yield from _flatten(member)


def _name(test: unittest.TestCase) -> str:
    return test.id().removeprefix("test.")


def run(job: dict[str, Any], fetch: Callable[..., Any]) -> None:
    sys.set_int_max_str_digits(sys.int_info.default_max_str_digits)
    if callbacks := sys.modules.get("scipy._lib._ccallback_c"):
        vars(callbacks)["sine_ctypes"] = Absent("sine_ctypes", (), {})
    runner = Runner(job, fetch)
    if job["file"].startswith("test/"):
        runner.run_unittest()
    else:
        runner.run_pytest()


# What follows is done once, before the snapshot.
sys.meta_path.append(AbsentModules())
tempfile.tempdir = "/tmp"
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
for plugin in default_plugins:
    importlib.import_module(f"_pytest.{plugin}")
