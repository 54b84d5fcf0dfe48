import time

import numpy as np

from .harness import Case


def find_fault(case: Case) -> str:
    """Repeats the launch from the same inputs, for five seconds if it has to."""
    first, runs = case.run(case.inputs), 1
    end = time.monotonic() + 5
    while runs < 4 or (runs < 5000 and time.monotonic() < end):
        again, runs = case.run(case.inputs), runs + 1
        if count := sum(np.count_nonzero(data != again[place]) for place, data in enumerate(first)):
            return f"run {runs} differs from the first (bytes changed: {count})"
    return ""
