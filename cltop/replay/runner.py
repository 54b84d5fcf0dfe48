"""Builds and runs a captured launch on one device. For children only."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl._cl import _enqueue_read_image, _enqueue_write_image  # `enqueue_copy` refuses 1D images

from cltop.opencl.compiler import BuildFailed, build_program
from cltop.opencl.context import OpenDevice
from cltop.trace.captured import CapturedArgument, CapturedLaunch, Memory

Bytes = NDArray[np.uint8]
FLAGS, KINDS = cl.mem_flags, cl.mem_object_type
# Newer compilers refuse what older ones let pass with a warning.
TOLERATED = "incompatible-pointer-types", "int-conversion", "implicit-int"
LENIENT = "".join(f'#pragma clang diagnostic ignored "-W{name}"\n' for name in TOLERATED) + "#line 1\n"


class Job(NamedTuple):
    """A launch as it is to be run, which an experiment may have changed."""

    launch: CapturedLaunch
    source: str
    options: str
    inputs: Sequence[Bytes]  # for each memory


class Runner(OpenDevice):
    """Its methods raise BuildFailed, or pyopencl's Error."""

    def __init__(self, device: cl.Device) -> None:
        super().__init__(device)
        self._programs: dict[tuple[str, str, str], Any] = {}

    def kernel(self, job: Job, name: str = "") -> cl.Kernel:
        """The launch's, or another of the same source."""
        key = source, options, folder = job.source, job.options, job.launch.code.folder
        if key not in self._programs:
            with suppress(OSError):  # it may be gone, and then matters only to a source with includes
                os.chdir(folder)
            try:
                self._programs[key] = self._build(source, options)
            except BuildFailed as failure:
                self._programs[key] = failure
        if isinstance(program := self._programs[key], BuildFailed):
            raise program
        return cl.Kernel(program, name or job.launch.kernel)

    def _build(self, source: str, options: str) -> Any:
        try:
            return build_program(self.context, source, options)
        except BuildFailed:
            return build_program(self.context, LENIENT + source, options)

    def run(self, job: Job) -> list[Bytes]:
        """What each of the launch's memories holds afterwards."""
        kernel, launch = self.kernel(job), job.launch
        objects = [self._upload(launch, place, data) for place, data in enumerate(job.inputs)]
        held = [self._argument(each, launch, objects) for each in launch.arguments]
        for place, argument in enumerate(held):
            kernel.set_arg(place, argument)
        sizes = launch.global_size, launch.local_size or None, launch.global_offset or None
        cl.enqueue_nd_range_kernel(self.queue, kernel, *sizes).wait()
        return [self._download(*pair) for pair in zip(launch.memories, objects, strict=True)]

    def buffer(self, data: Bytes) -> cl.Buffer:
        return cl.Buffer(self.context, FLAGS.READ_WRITE | FLAGS.COPY_HOST_PTR, hostbuf=data)

    def _upload(self, launch: CapturedLaunch, place: int, data: Bytes) -> Any:
        if not (image := launch.memories[place].image):
            return self.buffer(data)
        access: Any = next(
            each.access for each in launch.arguments if (each.kind, each.memory) == ("memory", place)
        )
        layout: Any = cl.ImageDescriptor()  # `create_image` gives a 1D array only one layer
        layout.image_type, layout.shape = image.type, image.extent
        layout.array_size = image.extent[1 if image.type == KINDS.IMAGE1D_ARRAY else 2]
        backing = self.buffer(data) if image.type == KINDS.IMAGE1D_BUFFER else None
        layout.buffer = backing  # which holds no reference
        pixels = cl.ImageFormat(image.order, image.channel_type)
        made = cl.Image(self.context, access, pixels, desc=layout)
        _enqueue_write_image(self.queue, made, (0, 0, 0), image.extent, data)
        return made

    def _argument(self, argument: CapturedArgument, launch: CapturedLaunch, objects: Sequence[Any]) -> Any:
        match argument.kind:
            case "value":
                return bytes.fromhex(argument.value)
            case "local":
                return cl.LocalMemory(argument.size)
            case "sampler":
                normalised, addressing, filtering = argument.sampler
                return cl.Sampler(self.context, bool(normalised), addressing, filtering)
        whole = objects[argument.memory]
        if argument.size == launch.memories[argument.memory].size:
            return whole
        return whole.get_sub_region(argument.offset, argument.size)

    def _download(self, memory: Memory, held: Any) -> Bytes:
        data = np.empty(memory.size, np.uint8)
        if memory.image:
            _enqueue_read_image(self.queue, held, (0, 0, 0), memory.image.extent, data)
        else:
            cl.enqueue_copy(self.queue, data, held)
        return data
