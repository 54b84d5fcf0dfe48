"""Searches for a kernel's fastest configuration, one setting at a time, within a time budget."""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import pyopencl as cl

from cltop.opencl.compiler import BuildFailed

Config = dict[str, Any]
Axes = Mapping[str, tuple[Any, ...]]  # each setting's values, the likeliest first
CLEAR_GAIN = 1.03  # less is noise, and would make the winner differ from run to run
REMATCHES = 4


def search(axes: Axes, score: Callable[[Config], float], seconds: float) -> tuple[Config, int]:
    """The best configuration found, and how many were tried. With no time, the first guess.

    One that does not build or launch loses. The search outlasts its budget only until one works.
    """
    end = perf_counter() + seconds
    best = {name: values[0] for name, values in axes.items()}
    changes = [{name: value} for name, values in axes.items() for value in values[1:]]
    if not (seconds and changes):
        return best, 1
    best_score, tried = _attempt(score, best), 1
    for change in changes:
        if best_score and perf_counter() > end:
            break
        tried += 1
        challenge = _attempt(score, best | change)
        for _ in range(REMATCHES):  # the holder may only have been disturbed
            if challenge > best_score * CLEAR_GAIN:
                best_score = max(best_score, _attempt(score, best))
        if challenge > best_score * CLEAR_GAIN:
            best, best_score = best | change, challenge
    return best, tried


def _attempt(score: Callable[[Config], float], config: Config) -> float:
    try:
        return score(config)
    except (cl.Error, BuildFailed):
        return 0
