"""One open device, and the few things that every benchmark does with it."""

from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

from cltop.bench.measure.host_memory import HostMemory
from cltop.bench.measure.load import LoadWatch
from cltop.bench.measure.noise import Noise
from cltop.bench.measure.programs import Programs, Template
from cltop.bench.measure.risks import Dropped, Risks
from cltop.bench.memory import MIB, memory_budget
from cltop.bench.protocol import ANY_KERNEL
from cltop.bench.timing import Stopwatch
from cltop.model import Device
from cltop.opencl.compiler import BuildFailed
from cltop.opencl.context import OpenDevice
from cltop.sentence import lines_of, phrase
from cltop.suite.options import Options

Array = NDArray[Any]
MOST_OUTPUT_BYTES = 64 * MIB
ITEM_GRAIN = 8  # a count of work-items divides this, or is a multiple of it
ALIVE = Template(("alive",))
# What a driver can raise. Anything else is a bug of ours, and ends the child as one.
DRIVER_FAULTS = (BuildFailed, Dropped, cl.Error, MemoryError)


def one_line(fault: Exception) -> str:
    return next(iter(lines_of(phrase("{}", fault))), "") or phrase("out of memory")


def mapping(queue: cl.CommandQueue, buffer: cl.Buffer, flags: int, count: int) -> Array:
    """The words of the first `count` bytes. They are unmapped once nothing refers to them."""
    enqueue_map: Any = cl.enqueue_map_buffer  # its type stub leaves out the event that it returns
    mapped: Array = enqueue_map(queue, buffer, flags, 0, (count // 4,), np.uint32)[0]
    return mapped


def power_of_two_below(count: float) -> int:
    """The largest power of two that is at most `count`; at least 1."""
    return 1 << max(0, int(count).bit_length() - 1)


class Session:
    def __init__(
        self, cl_device: cl.Device, device: Device, options: Options, risks: Risks | None = None
    ) -> None:
        self.cl_device, self.device, self.quick, self.is_cpu = cl_device, device, options.quick, device.is_cpu
        self.memory_limit, self.budget = options.memory_limit, memory_budget(device, options.memory_limit)
        self.photo: tuple[int, int] | None = None  # the pipeline's size, where it is not its own to choose
        self.risks = risks or Risks()
        opened = OpenDevice(cl_device)
        self.context, self.queue = opened.context, opened.queue
        self.stopwatch = Stopwatch(self.queue, device)
        self.random = np.random.default_rng()
        self.host_memory = HostMemory(Noise(self.random))
        self.programs = Programs(self.context, self.risks, self.host_memory)
        self.load = LoadWatch(device)

    @cached_property
    def output(self) -> "AnswerBuffer":
        return AnswerBuffer(self)

    def check_alive(self) -> None:
        """After a fault: if even the simplest kernel fails, as after a reset, no other is launched."""
        try:
            with self.risks.taking(ANY_KERNEL):
                kernel, out = self.programs.kernel(ALIVE), cl.Buffer(self.context, cl.mem_flags.READ_WRITE, 4)
                self.set_arguments(kernel, out)
                cl.wait_for_events(self.launch(kernel, 1, 1))
        except DRIVER_FAULTS as fault:
            self.risks.lose_device(one_line(fault))

    @property
    def group_sizes(self) -> tuple[int, ...]:
        """For the tuner. A CPU runs a group on one thread, so small ones share the work out evenly."""
        return (16, 64) if self.is_cpu else (256, 64, 128, 512)

    @property
    def patterns(self) -> tuple[str, ...]:
        """Each work-item walks a run of its own (contiguous), or neighbours read side by side (coalesced)."""
        return ("contiguous", "coalesced") if self.is_cpu else ("coalesced", "contiguous")

    def room(self, wanted: int, share: float) -> int:
        """Bytes for one buffer: a power of two, within `wanted` and this share of the budget."""
        return power_of_two_below(min(wanted, self.budget.buffer, self.budget.total * share))

    def upload(self, array: Array) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    @property
    def works_in_place(self) -> bool:
        """Whether large buffers are our own host memory, whose huge pages are quicker to walk."""
        return self.device.kind == "CPU"

    def allocate(self, count: int) -> cl.Buffer:
        return self.allocate_noisy(count)[0]

    def allocate_noisy(self, count: int) -> tuple[cl.Buffer, int]:
        """A buffer, and how many of its first bytes already hold the host's noise."""
        if not self.works_in_place:
            return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, count), 0
        block, flags = self.host_memory.take(count), cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=block.memory), block.filled

    def write(self, buffer: cl.Buffer, array: Array, offset: int = 0) -> None:
        cl.enqueue_copy(self.queue, buffer, array, dst_offset=offset)

    def read(self, buffer: cl.Buffer, count: int) -> Array:
        answer = np.empty(count, np.uint8)
        cl.enqueue_copy(self.queue, answer, buffer)
        return answer

    def fit_group(self, kernel: cl.Kernel, wanted: int) -> int:
        limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self.cl_device)
        return power_of_two_below(min(wanted, limit, self.cl_device.max_work_item_sizes[0]))

    def filling(self, group: int, most_items: int) -> list[int]:
        """Work-items from one group to enough for every compute unit, each count at most twice the last.

        From one group for each unit on, all units get equally many, so that none idles in the last wave.
        """
        units = self.device.number("CL_DEVICE_MAX_COMPUTE_UNITS") or 1
        units = lcm(units * group, ITEM_GRAIN) // group
        groups = [*(1 << power for power in range((units - 1).bit_length())), *(units << n for n in range(4))]
        return [count * group for count in groups if count == 1 or count * group <= most_items]

    def set_arguments(self, kernel: cl.Kernel, *arguments: Any) -> None:
        """Plain ints go as 32 bits."""
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, np.uint32(argument) if isinstance(argument, int) else argument)

    def launch(self, kernel: cl.Kernel, items: int, group: int, times: int = 1) -> list[cl.Event]:
        return [cl.enqueue_nd_range_kernel(self.queue, kernel, (items,), (group,)) for _ in range(times)]


class AnswerBuffer:
    """Where kernels leave their answers. Zeroed before each launch, so an old answer cannot pass for new."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.capacity = session.room(MOST_OUTPUT_BYTES, 1 / 16)
        self._buffer = session.allocate(self.capacity)
        self._used = 0

    def cleared(self, count: int) -> cl.Buffer:
        self._used = count
        self._session.write(self._buffer, np.zeros(count, np.uint8))
        return self._buffer

    def read(self, dtype: DTypeLike) -> Array:
        return self._session.read(self._buffer, self._used).view(dtype)
