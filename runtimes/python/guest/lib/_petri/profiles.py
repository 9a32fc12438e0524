"""What is imported, and then exercised, in the snapshots that scripts share.

An item pays for whatever the snapshot lacks: a lazy import costs milliseconds,
and the first use of a ufunc or of a function's bytecode fills caches. The
exercises fill them once. They must not draw random numbers or cause warnings.
"""

import importlib
import sys
from typing import Any

from _petri import widths
from _petri.values import simplify

NUMPY_MODULES = [".fft", ".ma", ".polynomial", ".random", ".rec"]
PANDAS_MODULES = [
    ".core.methods.to_dict",
    ".core.reshape.reshape",
    ".io.formats.csvs",
    ".io.formats.string",
    "_strptime",
]
SCIPY_MODULES = [".fft", ".integrate", ".interpolate", ".linalg", ".optimize", ".signal", ".special", ".stats"]
#: The interpreter specialises an instruction on its second run, and looks again later.
ROUNDS = 4


def prepare(package: str) -> None:
    modules, exercise = {
        "numpy": (NUMPY_MODULES, _exercise_numpy),
        "pandas": (PANDAS_MODULES, _exercise_pandas),
        "scipy": (SCIPY_MODULES, _exercise_scipy),
    }[package]
    for module in modules:
        importlib.import_module(module, package)
    widths.widen_indices(package)
    for _ in range(ROUNDS):
        exercise(sys.modules[package])


def _exercise_numpy(np: Any) -> None:
    reductions = (np.sum, np.mean, np.std, np.var, np.min, np.max, np.median, np.argmax, np.argmin, np.nanmean)
    transforms = (np.log, np.log10, np.exp, np.sqrt, np.abs, np.diff, np.cumsum, np.sort, np.unique, np.isnan)
    x = np.arange(8)
    for y in (np.array(range(1, 9)), np.array(range(1, 9), dtype=float), np.linspace(1, 2, 8)):
        for function in (*reductions, *transforms, np.round, np.gradient, np.argsort, np.sin, np.cos, np.radians):
            simplify(function(y))
        for other in (2, 2.0, x + 1, y, y[0]):
            simplify(np.where(y > other, -y + other, (y - other) * other / other**2)[y <= other])
        np.polyval(np.polyfit(x, y, 1), x)
        np.percentile(y, 50)
        low, high = np.percentile(y, [25, 75])
        ((y < low) | (y > 1.5 * high) & ~np.isfinite(y)).sum()
        np.interp(y, x, np.clip(y, 0, 1))
        np.corrcoef(x, y)
        np.convolve(y, np.ones(3) / 3, mode="valid")


def _exercise_pandas(pd: Any) -> None:
    frame = pd.DataFrame([{"key": key, "count": i, "value": i / 2} for i, key in enumerate("abab")])
    frame["ratio"] = frame["value"] / (frame["count"] + 1)
    groups = frame[frame["value"] > 0].dropna().sort_values("value").groupby("key")
    groups["value"].mean().to_dict()
    simplify(groups.agg({"value": ["mean", "std"], "count": "sum"})["value"])
    frame.merge(frame, on="key").to_dict("records")
    frame.describe().to_dict()
    frame["value"].rolling(2).mean().tolist()
    frame.pivot_table("value", "key", "count", fill_value=0).sum(axis=1).idxmax()
    frame["key"].str.upper().str.split().str[0].value_counts().to_dict()
    for text in ("2000-01-01", "2000-01-01 00:00:00", "2000-01-01T00:00:00Z"):
        frame.groupby(["key", pd.to_datetime(pd.Series([text] * 4)).dt.month])["value"].sum().unstack()


def _exercise_scipy(scipy: Any) -> None:
    x = sys.modules["numpy"].arange(16.0)
    y = x * x + 1
    scipy.stats.linregress(x, y)
    scipy.stats.ttest_ind(x, y)
    scipy.stats.pearsonr(x, y)
    scipy.optimize.curve_fit(lambda x, a, b: a * x + b, x, y)
    scipy.signal.find_peaks(scipy.signal.savgol_filter(y, 5, 2))
    scipy.interpolate.interp1d(x, y)(1.5)
