"""Works through a request, and turns each measurement, or the lack of one, into a row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import groupby

from msgspec.structs import asdict, replace

from cltop.bench.measure.benchmark import Benchmark
from cltop.bench.measure.load import LOAD_NOTES
from cltop.bench.measure.programs import Template
from cltop.bench.measure.sampling import WRONG
from cltop.bench.measure.session import DRIVER_FAULTS, Session, one_line
from cltop.bench.measure.workload import NoFigure
from cltop.bench.protocol import ANY_KERNEL, Request, Visit, Visited
from cltop.model import Result
from cltop.sentence import phrase
from cltop.suite.catalogue import BY_NAME
from cltop.suite.options import QUICK_NOTE
from cltop.text import size

BATCH_KERNELS = 64  # each build has a fixed cost, but a large one keeps the next row waiting
# With this budget every test can have its buffers early, and keep them from its first look: touching fresh
# memory is slow.
ROOM_TO_KEEP = 6 << 30


def measure_rows(session: Session, request: Request) -> Iterator[Visited]:
    session.photo = request.photo
    if request.after_death:
        session.check_alive()
    turns = [list(visits) for _, visits in groupby(request.visits, lambda visit: (visit.test, visit.early))]
    kept: dict[str, Benchmark] = {}
    if has_room := session.budget.total >= ROOM_TO_KEEP:
        kept = _reserve_memory(session, request.visits)
    for batch in _batches(session, turns):
        session.programs.build_ahead(template for turn in batch for template in _templates(session, turn))
        for turn in batch:
            benchmark = _open(session, turn[0], kept.pop(turn[0].test, None))
            if turn[0].early and has_room:
                kept[turn[0].test] = benchmark
            for visit in turn:
                yield Visited(_row(benchmark, visit))


def _reserve_memory(session: Session, visits: Sequence[Visit]) -> dict[str, Benchmark]:
    """Returns the benchmarks that expect it, by their test."""
    benchmarks = {visit.test: _open(session, visit) for visit in visits}
    blocks = [(v.test, count) for v in visits for count in benchmarks[v.test].host_blocks(v.variant)]
    for _, count in dict.fromkeys(blocks):
        session.host_memory.reserve(count)
    for test in dict(blocks):
        benchmarks[test].borrow_memory()
    return benchmarks


def _batches(session: Session, turns: list[list[Visit]]) -> Iterator[list[list[Visit]]]:
    """As many tests as suit one program. In a long run, the first figure waits for no kernel but its own."""
    # PoCL compiles a kernel at its first launch, so most of a build is its fixed cost.
    if session.is_cpu and len({t for turn in turns for t in _templates(session, turn)}) <= BATCH_KERNELS:
        yield turns
        return
    if turns[0][0].early:
        yield [turns.pop(0)]
    for _, alike in groupby(turns, lambda turn: turn[0].early):
        batch: list[list[Visit]] = []
        kernels = 0
        for turn in alike:
            count = len(_templates(session, turn))
            if batch and kernels + count > BATCH_KERNELS:
                yield batch
                batch, kernels = [], 0
            batch.append(turn)
            kernels += count
        yield batch


def _templates(session: Session, turn: Sequence[Visit]) -> dict[Template, None]:
    benchmark = _open(session, turn[0])
    return {template: None for visit in turn for template in benchmark.templates(visit.variant)}


def _open(session: Session, visit: Visit, kept: Benchmark | None = None) -> Benchmark:
    test = BY_NAME[visit.test]
    family: type[Benchmark] = import_module(f"cltop.bench.families.{test.family}").BENCHMARK
    benchmark = kept or family(session, test)
    benchmark.early, benchmark.hasty = visit.early, visit.early or session.quick
    return benchmark


def _row(benchmark: Benchmark, visit: Visit) -> Result:
    session, test, variant = benchmark.session, benchmark.test, visit.variant
    if session.budget.total < benchmark.least_memory:
        needs, allowed = size(benchmark.least_memory), size(session.budget.total)
        return test.row(variant, "failed", phrase("needs {} of memory, and may take {}", needs, allowed))
    if benchmark.runs_kernels and (lost := session.risks.dropped.get(ANY_KERNEL)):
        return test.row(variant, "failed", phrase("not run, as the device runs no kernel: {}", lost))
    load, version = session.load, benchmark.version(variant)
    load.start()
    try:
        figure = benchmark.measure(variant)
    except NoFigure as refusal:
        known = asdict(refusal.facts) | {"config": refusal.config, "kernel_version": version}
        return test.row(variant, refusal.status, phrase("{}", refusal), **known)
    except DRIVER_FAULTS as fault:
        if benchmark.runs_kernels:
            session.check_alive()
        return test.row(variant, "failed", one_line(fault), kernel_version=version)
    dropped, busy = benchmark.dropped(variant), load.was_busy()
    quick = session.quick and benchmark.abridged
    wrong = list(dropped.values()).count(WRONG)
    facts = replace(figure.facts, busy=bool(busy), quick=quick, dropped=len(dropped), wrong_kernels=wrong)
    notes = (*figure.notes, *_dropped_notes(dropped), *LOAD_NOTES[busy], *([QUICK_NOTE] if quick else []))
    fields = figure._replace(notes=notes)._asdict()
    del fields["facts"]
    return test.row(variant, "ok", kernel_version=version, **fields, **asdict(facts))


def _dropped_notes(dropped: dict[str, str]) -> list[str]:
    by_cause = defaultdict(list)
    for settings, cause in dropped.items():
        by_cause[cause].append(phrase("({:ours})", settings))
    return [phrase("dropped {: and}: {}", settings, cause) for cause, settings in by_cause.items()]
