"""Runs one launch of an OpenCL kernel, as launch.json describes it. It needs pyopencl and numpy.

    python reproduce.py [DEVICE]

DEVICE is a number or a part of a name, and "list" lists them. By default it is PYOPENCL_CTX's, or the one
that showed the fault, or the first. It exits with 1 if the fault shows, 0 if not, and 2 if it cannot run.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["PYOPENCL_NO_CACHE"] = "1"  # a cached binary would hide a change of the driver
try:
    import numpy as np
    import pyopencl as cl
    from pyopencl._cl import _enqueue_read_image, _enqueue_write_image  # `enqueue_copy` refuses 1D images
except ImportError as error:
    print(f"{error}; run: pip install numpy pyopencl")
    sys.exit(2)


def read(name: str) -> Any:
    return np.fromfile(name, np.uint8)


def title(device: Any) -> str:
    return " ".join(f"{device.platform.name} / {device.name} / {device.driver_version}".split())


def chosen_device(recorded: str) -> Any:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    if wanted := " ".join(sys.argv[1:]).lower():
        labels = [
            [str(number)] if wanted.isdigit() else title(each).lower() for number, each in enumerate(devices)
        ]
        matches = [each for number, each in enumerate(devices) if wanted in labels[number]]
    elif "PYOPENCL_CTX" in os.environ:
        matches = list(cl.create_some_context(interactive=False).devices)
    else:
        matches = sorted(
            devices, key=lambda each: (title(each) != recorded, not each.type & cl.device_type.GPU)
        )
    if not matches:
        print("Choose a device:", *(f"  {n}  {title(each)}" for n, each in enumerate(devices)), sep="\n")
        sys.exit(2)
    print(f"On {title(matches[0])}" + ("" if title(matches[0]) == recorded else f", not on {recorded}"))
    return matches[0]


class Case:
    def __init__(self) -> None:
        self.launch = json.loads(Path("launch.json").read_bytes())
        self.context = cl.Context([chosen_device(self.launch["device"])])
        self.queue = cl.CommandQueue(self.context)
        program = cl.Program(self.context, Path("kernel.cl").read_bytes())
        self.kernel = cl.Kernel(program.build([self.launch["options"]]), self.launch["kernel"])
        self.inputs = [read(memory["file"]) for memory in self.launch["memories"]]

    def run(self, inputs: list[Any], margin: int = 0) -> list[Any]:
        """The bytes of each buffer and image afterwards. A buffer's may have a margin on both sides."""
        launch, memories = self.launch, self.launch["memories"]
        objects = [self.upload(memories[place]["image"], data) for place, data in enumerate(inputs)]
        arguments = [self.argument(each, objects, margin) for each in launch["arguments"]]
        for place, argument in enumerate(arguments):
            self.kernel.set_arg(place, argument)
        sizes = launch["global_size"], launch["local_size"], launch["global_offset"]
        cl.enqueue_nd_range_kernel(self.queue, self.kernel, *sizes).wait()
        outputs = [np.empty_like(data) for data in inputs]
        for place, memory in enumerate(memories):
            if image := memory["image"]:
                _enqueue_read_image(self.queue, objects[place], (0, 0, 0), image["extent"], outputs[place])
            else:
                cl.enqueue_copy(self.queue, outputs[place], objects[place])
        return outputs

    def upload(self, image: Any, data: Any) -> Any:
        if not image:
            return cl.Buffer(self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
        common, shape = (self.context, image["flags"], cl.ImageFormat(*image["format"])), image["shape"]
        buffer = self.upload(None, data) if image["of_buffer"] else None
        if image["array"] and len(shape) == 2:  # by its shape, pyopencl would give it one layer
            rows: Any = cl.ImageDescriptor()
            rows.image_type, rows.shape, rows.array_size = cl.mem_object_type.IMAGE1D_ARRAY, shape, shape[1]
            made = cl.Image(*common, desc=rows)
        else:
            create = getattr(cl, "create_image", cl.Image)
            made = create(*common, shape, is_array=image["array"], buffer=buffer)
        _enqueue_write_image(self.queue, made, (0, 0, 0), image["extent"], data)
        return made

    def argument(self, argument: Any, objects: list[Any], margin: int) -> Any:
        if "hex" in argument:
            return bytes.fromhex(argument["hex"]) or None
        if "local_bytes" in argument:
            return cl.LocalMemory(argument["local_bytes"])
        if "sampler" in argument:
            return cl.Sampler(self.context, *argument["sampler"])
        whole = objects[argument["memory"]]
        if isinstance(whole, cl.Image) or argument["bytes"] == whole.size:
            return whole
        return whole.get_sub_region(margin + argument["offset"], argument["bytes"])


def main(find_fault: Callable[[Case], str]) -> None:
    os.chdir(Path(__file__).resolve().parent)
    try:
        fault = find_fault(Case())
    except Exception:
        traceback.print_exc()
        sys.exit(2)
    print(f"The fault shows: {fault}." if fault else "The fault does not show.")
    sys.exit(1 if fault else 0)
