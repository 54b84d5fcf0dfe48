"""What the checker in a program is told, and what it tells. Times are nanoseconds since the program began."""

from collections.abc import Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # a program waits for this module to load
    from .recording import RecordedDevice

SETTINGS = "CLTOP_CHECK"
BUDGET = 1 << 30  # two images of 24 megapixels fit


class Checking(NamedTuple):
    every_launch: bool = False
    kernels: tuple[str, ...] = ()  # none means all; the others are still waited for
    budget: int = BUDGET  # bytes that the copies for one launch may take, on the device and the host together
    for_replay: bool = False  # captures the launches that are clean
    for_alarms: bool = False  # captures those that raise an alarm

    def variables(self) -> dict[str, str]:
        return {SETTINGS: " ".join((str(self.budget), str(int(self.every_launch)), *self.kernels))}


class Problem(IntEnum):
    FAILED = 1  # the driver said so after the launch: a lost device, say
    UNREPEATABLE = 2
    WRITES_OUTSIDE = 3
    READS_OUTSIDE = 4
    READS_UNWRITTEN = 5
    MAKES_NAN = 6
    UNEXPLAINED = 7  # copies of its inputs gave another result, and no experiment told why: a doubt


class Omission(IntEnum):
    """Why a launch was not checked."""

    NOT_SAMPLED = 0
    NOT_CHOSEN = 1
    OVER_BUDGET = 2
    NO_COPY = 3  # the driver refused a copy of an argument, or a launch on it
    USER_EVENT = 4  # one was unset, or there may be a semaphore, so a wait might never end
    CALLBACK = 5  # a driver called the program back during another launch, and it launched from there
    SHARED_MEMORY = 6  # SVM or USM, whose pointers cannot be copied
    UNKNOWN_ARGUMENT = 7  # a pipe, a device's queue, an object of OpenGL, or an image that shares memory
    KEEPS_STATE = 8  # its program may have global variables, which a second run would change
    PRINTS = 9  # so it ran once, between guards: only writes outside and NaN were looked for


class Stage(IntEnum):
    COPYING = 1  # the checker's own work, or the program's earlier transfers
    TRIAL = 2  # on copies, with a pattern in the guards and in what was never written
    OWN = 3  # as the program asked for it
    EXPERIMENT = 4  # on copies again, since the two differed


class Holds(IntEnum):
    UNKNOWN = 0
    VALUE = 1
    BUFFER = 2
    IMAGE = 3
    LOCAL = 4
    POINTER = 5  # SVM or USM
    NO_BUFFER = 6
    SAMPLER = 7


class Atomics(IntEnum):
    """Whether a kernel that varies has any."""

    NO = 0
    YES = 1
    CANNOT_TELL = 2
    IN_PROGRAM = 3  # some kernel of its binary has, and it varies only by rounding


class Argument(NamedTuple):
    place: int  # from 0
    name: str  # "" where neither driver nor source tells
    type: str  # as "float4", without a star; or ""
    holds: Holds
    size: int  # bytes
    extent: tuple[int, ...]  # of an image
    value: int | float | None  # of a single number whose type is known; never a buffer's contents


class CheckedLaunch(NamedTuple):
    kernel: str
    program: str  # the process's name
    device: "RecordedDevice | None"
    number: int  # among that kernel's launches in its process, from 1
    at_ns: int
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]  # () where it is left to the driver
    arguments: tuple[Argument, ...]


class Alarm(NamedTuple):
    """One for each kernel, problem and argument, from the first launch that showed it."""

    problem: Problem
    launch: CheckedLaunch
    argument: Argument | None  # overrun, read unwritten, or holding what differs or is NaN
    before: int = 0  # *_OUTSIDE: how many bytes before its start it reaches
    after: int = 0  # and past its end
    or_more: bool = False  # or farther. MAKES_NAN: they are in its input, and an unchecked launch made them
    amount: int = 0  # MAKES_NAN: numbers. Otherwise bytes of the output that differ
    first: tuple[int, ...] = ()  # of those: a number's or byte's index in a buffer, or a pixel's x, y (, z)
    output: Argument | None = None  # READS_*: where `amount` and `first` lie
    atomics: Atomics = Atomics.CANNOT_TELL  # UNREPEATABLE
    status: int = 0  # FAILED: OpenCL's error
    by_looks: bool = False  # MAKES_NAN: the buffer's type is unknown, and `first` counts bytes


class Underway(NamedTuple):
    launch: CheckedLaunch
    stage: Stage
    since_ns: int
    lives: bool  # else its process ended in it


class Coverage(NamedTuple):
    kernel: str
    launches: int
    checked: int
    left_out: Mapping[Omission, int]  # with `checked`, they add up to the launches that are not under way
    unwaited: int  # launches to which a crash could not have been pinned
    untyped: bool  # it wrote a buffer of unknown type, in which NaN can go unseen
    images: bool  # it wrote an image, which has no guards
    needed: int  # bytes, for the largest launch that was over the budget


class Checked(NamedTuple):
    alarms: tuple[Alarm, ...] = ()  # earliest first
    effects: tuple[Alarm, ...] = ()  # in launches that read what an earlier alarm's launch had spoiled
    underway: tuple[Underway, ...] = ()  # at most one a process
    kernels: tuple[Coverage, ...] = ()  # by first launch; namesakes are joined
    lost: int = 0  # processes whose notes are unreadable, and kernels or alarms that found no room
