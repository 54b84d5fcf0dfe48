"""The base of every family of tests, and of those whose kernels are tuned."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeVar

from msgspec.structs import replace

from cltop.bench.measure.native import Native
from cltop.bench.measure.programs import Template
from cltop.bench.measure.risks import Dropped
from cltop.bench.measure.sampling import LEAD, ORDINARY, QUICK, Effort, Figure, Sampler
from cltop.bench.measure.session import DRIVER_FAULTS, Session, one_line
from cltop.bench.measure.tuner import Axes, Config, candidates, search
from cltop.bench.measure.workload import NoFigure, Workload
from cltop.bench.memory import beyond_caches
from cltop.bench.protocol import ANY_KERNEL
from cltop.sentence import phrase
from cltop.suite.catalogue import Test
from cltop.suite.options import LEAST_MEMORY

T = TypeVar("T")
NO_KERNEL_VERSION = "host-2"  # for tests that run no kernel; raise it when their method changes
# A GPU's candidates need no compiling of their own, but slow ones need long launches to outgrow a cache.
GPU_SEARCH_FACTOR = 10


class Benchmark(ABC):
    """Making one is cheap: buffers wait until a row needs them, and go when the benchmark does."""

    least_memory = LEAST_MEMORY
    runs_kernels = True
    abridged = True  # a quick run's figure is less sure

    def __init__(self, session: Session, test: Test) -> None:
        self.session, self.test = session, test
        self.hasty = session.quick  # no tuning, and few samples; also set for a first look
        self.early = False  # a first look

    def templates(self, variant: str) -> list[Template]:
        """The kernels that the row is likely to try, so that many can be built at once."""
        return []

    def host_blocks(self, variant: str) -> list[int]:
        """The sizes of the large blocks of host memory that the row needs. Rows share those of one size."""
        return []

    def borrow_memory(self) -> None:  # noqa: B027 - most have none
        """Before any row: hands `HostMemory` a driver's buffers, whose first touch is slow."""

    def version(self, variant: str) -> str:
        return next((template.version for template in self.templates(variant)), NO_KERNEL_VERSION)

    def dropped(self, variant: str) -> dict[str, str]:
        """The row's candidates that crashed, hung or were wrong, each with its cause."""
        return {}

    @abstractmethod
    def measure(self, variant: str) -> Figure:
        """Raises NoFigure or one of DRIVER_FAULTS where there is no honest figure."""


class TunedBenchmark(Benchmark):
    """Searches longest on the likeliest best variant. The others start from what won there.

    A candidate that fails is dropped, and the row goes on with the next. It fails when none is left.
    """

    inherited = ("form", "pattern", "work_group")

    def __init__(self, session: Session, test: Test) -> None:
        super().__init__(session, test)
        self._samplers: dict[str, Sampler] = {}
        self._won: Config = {}

    @abstractmethod
    def axes(self, variant: str) -> Axes: ...

    @abstractmethod
    def template(self, variant: str, config: Config) -> Template: ...

    @abstractmethod
    def workload(self, variant: str, config: Config) -> Workload: ...

    def native(self, working_set_bytes: int) -> Native | None:
        """Native code that does the work of the lead row, for a processor to be judged against."""
        return None

    @cached_property
    def lead(self) -> str:
        return self.test.headline(self.session.device)

    def effort(self, variant: str) -> Effort:
        return QUICK if self.hasty else LEAD if variant == self.lead else ORDINARY

    def templates(self, variant: str) -> list[Template]:
        start, free = self._starts(variant)[0], self._free_axes(variant)
        # Where each first launch compiles, as on PoCL, a lesser row's time runs out after its first guess.
        alone = self.hasty or (self.session.is_cpu and variant != self.lead)
        configs = [start] if alone else [start | config for config in candidates(free)]
        return [self.template(variant, config) for config in configs]

    def measure(self, variant: str) -> Figure:
        if variant != self.lead and not (self.hasty or self._won):
            self._follow_lead(variant)
        self.session.programs.build_ahead(self.templates(variant))
        config, tried = self._lead_winner if variant == self.lead and not self.hasty else self._tune(variant)
        judged = self.session.is_cpu and variant == self.lead and not self.early
        rival = self.native if judged else None
        while not (
            figure := self._attempt(variant, config, lambda each: each.measure(self.effort(variant), rival))
        ):
            config, tried = self._tune(variant)
        settings = config | figure.config | {"configurations_tried": tried}
        facts = replace(figure.facts, form=settings.pop("form", ""))
        return figure._replace(config=settings, facts=facts)

    def dropped(self, variant: str) -> dict[str, str]:
        prefix, dropped = self._key(variant, {}), self.session.risks.dropped
        return {key.removeprefix(prefix): dropped[key] for key in dropped if key.startswith(prefix)}

    @cached_property
    def _lead_winner(self) -> tuple[Config, int]:
        return self._tune(self.lead)

    def _follow_lead(self, variant: str) -> None:
        guessed = self.templates(variant)
        with suppress(NoFigure):  # that is the lead row's to tell
            self._won = self._lead_winner[0]
        if self.templates(variant) != guessed:
            self.session.programs.build_ahead(t for each in self.test.variants for t in self.templates(each))

    def _starts(self, variant: str) -> list[Config]:
        """Every candidate, the likeliest first."""
        axes = dict(self.axes(variant))
        for name in self.inherited:
            if name in axes and self._won.get(name) in axes[name]:
                axes[name] = tuple(dict.fromkeys((self._won[name], *axes[name])))
        return candidates(axes)

    def _free_axes(self, variant: str) -> Axes:
        settled = () if variant == self.lead else self.inherited
        return {name: values for name, values in self.axes(variant).items() if name not in settled}

    def _tune(self, variant: str) -> tuple[Config, int]:
        """The fastest candidate that has not been dropped."""
        session, starts = self.session, self._starts(variant)
        seconds = self.effort(variant).search * (1 if session.is_cpu else GPU_SEARCH_FACTOR)

        def score(config: Config) -> float:
            return self._attempt(variant, config, Sampler.trial) or 0

        for start in starts:
            end = session.stopwatch.spent + seconds  # which compiling the start may use up
            if self._key(variant, start) not in session.risks.dropped and self._attempt(variant, start, bool):
                free, left = self._free_axes(variant), end - session.stopwatch.spent
                config, tried = search(start, free, score, left, lambda: session.stopwatch.spent)
                if self._key(variant, config) not in session.risks.dropped:
                    return config, tried
        keys = [self._key(variant, start) for start in starts]
        if key := next((key for key in keys if key in session.risks.wrong), None):
            raise NoFigure("wrong", session.risks.dropped[key], **session.risks.wrong[key])
        raise NoFigure("failed", session.risks.dropped[keys[0]])

    def _attempt(self, variant: str, config: Config, action: Callable[[Sampler], T]) -> T | None:
        """None if the candidate failed. Samplers are kept, so that a winner goes on from its trial's size."""
        key, risks = self._key(variant, config), self.session.risks
        try:
            with risks.taking(key):
                if key not in self._samplers:
                    self._samplers[key] = self._compiled(self.workload(variant, config))
                return action(self._samplers[key])
        except NoFigure as refusal:
            if refusal.status != "wrong":
                raise
            risks.dropped[key], risks.wrong[key] = phrase("{}", refusal), refusal.config
        except DRIVER_FAULTS as fault:
            if not isinstance(fault, Dropped):
                self.session.check_alive()
            if ANY_KERNEL in risks.dropped:
                raise NoFigure("failed", one_line(fault)) from None
            risks.dropped[key] = one_line(fault)
        return None

    def _compiled(self, workload: Workload) -> Sampler:
        """Some drivers compile at a kernel's first launch."""
        session = self.session
        workload.prepare(tiniest := workload.ladder[0])
        with session.host_memory.filling():
            session.stopwatch.time(partial(workload.enqueue, tiniest))
        return Sampler(session.stopwatch, workload, beyond_caches(session.device))

    def _key(self, variant: str, config: Config) -> str:
        settings = (f"{name.replace('_', ' ')} {config[name]}" for name in sorted(config))
        return f"{self.test.name}/{variant}/{', '.join(settings)}"
