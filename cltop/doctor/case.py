"""What every rule looks at: a snapshot, the machine, and a way to try a fix on a driver."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from cltop.doctor.gpus import FittedGpu, find_gpus, may_offer
from cltop.model import Described, Device, Driver, Loader, Platform, Severity, Snapshot
from cltop.system.host import Host

Probe = Callable[[Driver, dict[str, str]], tuple[Driver, tuple[Platform, ...]]]


@dataclass
class Case:
    snapshot: Snapshot
    host: Host = field(default_factory=Host)
    probe: Probe | None = None  # None for a file
    _tried: dict[tuple[object, ...], tuple[Device, ...]] = field(default_factory=dict, init=False)

    @property
    def live(self) -> bool:
        return self.probe is not None

    @property
    def lists_everything(self) -> bool:
        """Absence proves nothing in a cut-off file, or in darktable's log, which omits what it ignores."""
        if transcripts := self.snapshot.transcripts:
            return any(transcript.lists_all for transcript in transcripts)
        return self.snapshot.tools in ((), ("cltop",))

    @cached_property
    def drivers(self) -> tuple[Driver, ...]:
        """The machine's own drivers. Here and below, the bundled PoCL never counts."""
        return tuple(driver for driver in self.snapshot.drivers if not driver.bundled)

    @cached_property
    def platforms(self) -> tuple[Platform, ...]:
        return tuple(platform for platform in self.snapshot.platforms if not platform.bundled)

    @cached_property
    def devices(self) -> tuple[Device, ...]:
        return tuple(device for platform in self.platforms for device in platform.devices)

    @cached_property
    def loader(self) -> Loader | None:
        """The applications' view, where cltop asked for it. Other tools print nothing but that view."""
        return self.snapshot.loader if self.live or self.snapshot.drivers else None

    @cached_property
    def gpus(self) -> tuple[FittedGpu, ...]:
        return tuple(find_gpus(self.host))

    @cached_property
    def missing_gpus(self) -> tuple[FittedGpu, ...]:
        return tuple(gpu for gpu in self.gpus if not may_offer(self.devices, gpu))

    @cached_property
    def offers_gpu(self) -> bool:
        return any(device.kind == "GPU" for device in self.devices)

    @property
    def missing_gpu_severity(self) -> Severity:
        """A machine that computes on one GPU is healthy although another lies idle."""
        return "warning" if self.offers_gpu else "error"

    @cached_property
    def visible_types(self) -> frozenset[str]:
        """The CL_DEVICE_TYPE bits of all the devices that applications see."""
        seen = (d for p in self.snapshot.platforms for d in p.devices if self.is_visible(p, d))
        return frozenset(name for device in seen for name in device.names("CL_DEVICE_TYPE"))

    def is_visible(self, platform: Platform, device: Device) -> bool:
        """Whether applications, which go through the system's loader, see this device."""
        return self.loader_position(platform, device) is not None if self.loader else not platform.bundled

    def loader_position(self, platform: Platform, device: Device) -> int | None:
        """The place of the device's platform in the list that applications get."""
        # The version tells the bundled PoCL from the system's, which has the same name.
        ours = (_answer(platform, "CL_PLATFORM_NAME"), _answer(platform, "CL_PLATFORM_VERSION"))
        name = _answer(device, "CL_DEVICE_NAME")
        for position, seen in enumerate(self.loader.platforms if self.loader else ()):
            if (seen.name, seen.version) == ours and name in seen.devices:
                return position
        return None

    def driver_named(self, stem: str) -> Driver | None:
        """The machine's working driver whose library has `stem` in its name."""
        return next((d for d in self.drivers if stem in d.library and d.status == "ok"), None)

    def devices_with(self, driver: Driver | None, variables: dict[str, str]) -> tuple[Device, ...]:
        """What a driver lists in a second probe, with these variables set."""
        if driver is None or self.probe is None:
            return ()
        key = (driver.file, *variables.items())
        if key not in self._tried:
            _, platforms = self.probe(driver, variables)
            self._tried[key] = tuple(device for platform in platforms for device in platform.devices)
        return self._tried[key]


def _answer(owner: Described, name: str) -> str:
    """As the loader's view has it, where a failed query's error stands in for the value."""
    return owner.text(name) or owner.errors.get(name, "")


def proof(variables: dict[str, str], devices: tuple[Device, ...]) -> str:
    """The line of evidence for a fix that a second probe has confirmed."""
    settings = " ".join(f"{name}={value}" for name, value in variables.items())
    return f"A second probe with {settings} lists: {', '.join(device.name for device in devices)}"


def log_tail(log: str, lines: int = 8) -> tuple[str, ...]:
    """The end of what a driver printed, as evidence."""
    return tuple(line for line in log.splitlines() if line.strip())[-lines:]
