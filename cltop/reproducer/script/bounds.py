from typing import Any

import numpy as np

from .harness import Case


def find_fault(case: Case) -> str:
    """Puts a guard on both sides of each buffer. One buffer's guards hold a pattern, and then zeros."""
    margin, suspect = case.launch["test"]["margin"], case.launch["test"]["memory"]
    results = []
    for value in (67, 0):
        guard, inputs = np.full(margin, value, case.launch["test"]["type"]).view(np.uint8)[:margin], []
        for place, memory in enumerate(case.launch["memories"]):
            side = guard if place == suspect else np.zeros(0 if memory["image"] else margin, np.uint8)
            inputs.append(np.concatenate([side, case.inputs[place], side]))
        outputs: list[Any] = case.run(inputs, margin)
        before, outputs[suspect], after = np.split(outputs[suspect], [margin, inputs[suspect].size - margin])
        if count := np.count_nonzero(before != guard) + np.count_nonzero(after != guard):
            return f"the kernel wrote outside its buffer (bytes changed: {count})"
        results.append(np.concatenate(outputs))
    count = np.count_nonzero(results[0] != results[1])
    return f"the output depends on what lies outside the buffer (bytes changed: {count})" if count else ""
