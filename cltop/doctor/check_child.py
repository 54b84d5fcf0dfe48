"""The child that runs the checks. It loads the driver."""

from collections.abc import Iterator
from itertools import groupby

from cltop.child.serve import serve
from cltop.doctor.checks import CheckRequest
from cltop.model import Check
from cltop.opencl.attach import attach


def answer(request: CheckRequest) -> Iterator[Check]:
    for address, steps in groupby(request.steps, key=lambda step: step.address):
        device = attach(address)
        from cltop.doctor.check_kernels import Trial  # brings in numpy, which must come after the driver

        trial = Trial(device)
        for step in steps:
            yield trial.check(step.name)


if __name__ == "__main__":
    serve(answer, CheckRequest)
