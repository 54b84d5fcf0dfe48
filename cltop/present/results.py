"""The wording of a result, shared by the command line, the screen and the report. For any tool's rows."""

from collections.abc import Iterable, Sequence

from cltop.bench.catalogue import BY_NAME, lower_is_better
from cltop.model import Result
from cltop.text import counted, figure, plain, size

_WITHOUT_PEAKS = ("transfer", "latency", "pipeline")
_TIMERS = {"event": "event timer, checked against the host clock", "host": "host clock"}


def title(test: str) -> str:
    return BY_NAME[test].title if test in BY_NAME else plain(test)


def value_text(result: Result) -> str:
    """The figure with its unit, or else the status and its reason."""
    if result.value is not None:
        return plain(f"{figure(result.value)} {result.unit}")
    if result.zero_copy and result.reason:
        return plain(result.reason)  # good news, although there is no rate
    return plain(f"{result.status}: {result.reason}" if result.reason else result.status)


def spread_text(result: Result) -> str:
    return "" if result.spread is None else f"±{result.spread:.1%}"


def has_peak(result: Result) -> bool:
    """Whether hardware sets a limit to speak of, be it known or not."""
    return result.peak is not None or (result.tool == "cltop" and result.test not in _WITHOUT_PEAKS)


def peak_share(result: Result) -> float | None:
    """The fraction of the theoretical peak that was reached, where that peak is known."""
    if result.value is None or result.peak is None or result.peak.value <= 0:
        return None
    return result.value / result.peak.value


def share_text(result: Result) -> str:
    """Such as `97% of peak`; empty where the peak is unknown."""
    share = peak_share(result)
    return "" if share is None else f"{share:.0%} of peak"


def peak_text(result: Result) -> str:
    """The theoretical peak with its formula, or that it is unknown."""
    if result.peak is None:
        return "theoretical peak unknown"
    return plain(f"theoretical peak {figure(result.peak.value)} {result.unit} = {result.peak.formula}")


def method_text(result: Result) -> str:
    """One line on how the figure came about."""
    settings = ", ".join(_setting(name, value) for name, value in result.config.items())
    parts = (
        f"measured by {result.tool}" if result.tool != "cltop" else "",
        settings,
        f"best of {counted(len(result.samples), 'sample')}" if result.samples else "",
        _TIMERS.get(result.timer, result.timer),
        f"kernel version {result.kernel_version}" if result.kernel_version else "",
    )
    return plain("; ".join(part for part in parts if part))


def full_scale(results: Iterable[Result]) -> float:
    """What a whole bar stands for: the largest value or peak, zero-copy rates aside. 0 with neither."""
    real = (row for row in results if not row.zero_copy)
    return max((max(row.value or 0, row.peak.value if row.peak else 0) for row in real), default=0)


def in_sweep(result: Result) -> bool:
    return result.variant.startswith("sweep-")


def working_set(result: Result) -> int | None:
    """Bytes, for a row of the sweep over working-set sizes; None for any other row."""
    count = result.config.get("working_set_bytes")
    return count if in_sweep(result) and type(count) is int and count > 0 else None


def best(results: Iterable[Result]) -> Result | None:
    """The best of one test's rows. The sweep and zero-copy maps are left out: neither shows memory."""
    rows = [row for row in results if row.value is not None and not (working_set(row) or row.zero_copy)]
    return max(rows, key=lambda row: (row.value or 0) * (-1 if lower_is_better(row) else 1), default=None)


def headline_figures(results: Sequence[Result]) -> str:
    """Such as `22.4 TFLOPS · 480.0 GB/s`; empty with neither figure."""
    figures = []
    for test in ("fp32", "global-bandwidth"):
        if (row := best(row for row in results if row.test == test)) and row.value:
            tera = row.value >= 1000 and row.unit == "GFLOPS"
            figures.append(f"{figure(row.value / 1000)} TFLOPS" if tera else value_text(row))
    return " · ".join(figures)


def _setting(name: str, value: object) -> str:
    if name.endswith("_bytes") and type(value) is int and value.bit_length() <= 64:
        name, value = name.removesuffix("_bytes"), size(value)
    return f"{name.replace('_', ' ')} {value}"
