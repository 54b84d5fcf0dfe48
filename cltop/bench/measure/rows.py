"""Works through a request, and turns each measurement, or the lack of one, into a row."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module

import pyopencl as cl

from cltop.bench.catalogue import BY_NAME
from cltop.bench.measure.benchmark import Benchmark
from cltop.bench.measure.load import LoadWatch
from cltop.bench.measure.programs import Template
from cltop.bench.measure.session import Session
from cltop.bench.measure.workload import NoFigure
from cltop.bench.options import LEAST_MEMORY, QUICK_NOTE
from cltop.bench.protocol import Building, Event, Ready, Request, Row
from cltop.model import Result
from cltop.opencl.compiler import BuildFailed
from cltop.text import size

BATCH_KERNELS = 64  # each build has a fixed cost, but a large one keeps the first row waiting
NO_KERNEL_VERSION = "host-1"  # for tests that run no kernel; raise it when their method changes


def measure_rows(session: Session, request: Request) -> Iterator[Event]:
    kernels = {
        name: {template: None for variant in variants for template in _open(session, name).templates(variant)}
        for name, variants in request.plan.items()
    }
    for name, variants in request.plan.items():
        if not request.after_failure and name in kernels:
            yield Building()
            _build(session, _take_batch(kernels))
            yield Ready()
        benchmark = _open(session, name)
        _build(session, (template for variant in variants for template in benchmark.templates(variant)))
        for variant in variants:
            yield Row(_row(benchmark, variant))


def _take_batch(kernels: dict[str, dict[Template, None]]) -> list[Template]:
    """Remove and return the kernels of as many of the next tests as suit one program."""
    batch: list[Template] = []
    for name in list(kernels):
        if batch and len(batch) + len(kernels[name]) > BATCH_KERNELS:
            break
        batch += kernels.pop(name)
    return batch


def _open(session: Session, name: str) -> Benchmark:
    test = BY_NAME[name]
    benchmark: Benchmark = import_module(f"cltop.bench.families.{test.family}").BENCHMARK(session, test)
    return benchmark


def _build(session: Session, templates: Iterable[Template]) -> None:
    with suppress(BuildFailed):  # they are then built in smaller lots, so that only the bad ones fail
        session.programs.build(templates)


def _row(benchmark: Benchmark, variant: str) -> Result:
    session, test = benchmark.session, benchmark.test
    if session.budget.total < LEAST_MEMORY:
        allowed = size(session.budget.total)
        return test.row(variant, "failed", f"needs {size(LEAST_MEMORY)} of memory, and may take {allowed}")
    load = LoadWatch(session.device)
    version = next((template.version for template in benchmark.templates(variant)), NO_KERNEL_VERSION)
    try:
        figure = benchmark.measure(variant)
    except NoFigure as refusal:
        return test.row(variant, refusal.status, str(refusal), config=refusal.config, kernel_version=version)
    except (BuildFailed, cl.Error, MemoryError) as error:
        return test.row(
            variant, "failed", str(error).partition("\n")[0] or "out of memory", kernel_version=version
        )
    notes = (*figure.notes, *load.notes(), *([QUICK_NOTE] if session.quick else []))
    return test.row(variant, "ok", kernel_version=version, **figure._replace(notes=notes)._asdict())
