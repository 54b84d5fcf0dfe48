import numpy as np

from .harness import Case, read


def find_fault(case: Case) -> str:
    """unwritten.bin has a bit for each byte that the program never wrote. They hold a pattern, then zeros."""
    place, zeroed = case.launch["test"]["memory"], list(case.inputs)
    is_unwritten = np.unpackbits(read("unwritten.bin"), count=zeroed[place].size, bitorder="little")
    zeroed[place] = np.where(is_unwritten, np.uint8(0), zeroed[place])
    first, second, count = case.run(case.inputs), case.run(zeroed), 0
    for place, data in enumerate(first):
        is_untouched = (data == case.inputs[place]) & (second[place] == zeroed[place])
        count += int(np.count_nonzero((data != second[place]) & ~is_untouched))
    return f"the output depends on memory that was never written (bytes changed: {count})" if count else ""
