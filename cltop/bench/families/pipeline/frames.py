"""Pixels on the host and on the device, and the copies between them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from .recipe import SPOILT, Pixels
from .tiling import Box

FLOAT_BYTES = 4
IMAGE_FORMATS = {
    1: cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT),
    3: cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT),
}


class HostFrame:
    """Laid out as the device wants it, so that a transfer is a plain copy."""

    def __init__(self, planes: int, width: int, height: int, *, images: bool) -> None:
        self.width, self.height = width, height
        rgba = images and planes == 3
        # Filling touches every page, which keeps page faults out of the transfer times.
        self.memory = np.full((height, width, 4) if rgba else (planes, height, width), SPOILT, np.float32)
        self.pixels = self.memory.transpose(2, 0, 1)[:3] if rgba else self.memory

    def rows(self, top: int, bottom: int) -> Pixels:
        return self.pixels[:, top:bottom]

    def set_rows(self, top: int, pixels: Pixels) -> None:
        self.pixels[:, top : top + pixels.shape[1]] = pixels


class DeviceFrame:
    def __init__(self, queue: cl.CommandQueue, planes: int, width: int, height: int, *, images: bool) -> None:
        self.queue, self.planes, self.width, self.height, self.images = queue, planes, width, height, images
        self.memory: cl.Image | cl.Buffer
        flags = cl.mem_flags.READ_WRITE
        if images:
            self.memory = cl.create_image(queue.context, flags, IMAGE_FORMATS[planes], (width, height))
        else:
            self.memory = cl.Buffer(queue.context, flags, planes * width * height * FLOAT_BYTES)

    def upload(self, host: HostFrame, box: Box, corner: tuple[int, int] = (0, 0)) -> None:
        """Copy the host's `box` to `corner` of this frame, and wait."""
        for array, layout in self._copies(host, box, corner, "dst_offset"):
            cl.enqueue_copy(self.queue, self.memory, array, **layout)
        self.queue.finish()  # a blocking write may return once the driver has its own copy

    def download(self, host: HostFrame, box: Box, corner: tuple[int, int] = (0, 0)) -> None:
        """Fill the host's `box` from `corner` of this frame."""
        for array, layout in self._copies(host, box, corner, "src_offset"):
            cl.enqueue_copy(self.queue, array, self.memory, **layout)

    def rows(self, top: int, bottom: int) -> Pixels:
        host = HostFrame(self.planes, self.width, bottom - top, images=self.images)
        self.download(host, Box(0, 0, host.width, host.height), (0, top))
        return host.pixels

    def set_rows(self, top: int, pixels: Pixels) -> None:
        host = HostFrame(self.planes, self.width, pixels.shape[1], images=self.images)
        host.set_rows(0, pixels)
        self.upload(host, Box(0, 0, host.width, host.height), (0, top))

    def _copies(
        self, host: HostFrame, box: Box, corner: tuple[int, int], offset_keyword: str
    ) -> Iterator[tuple[Pixels, dict[str, Any]]]:
        """The host array and the keywords of each enqueue_copy that moves the box."""
        if self.images:
            _, pitch, pixel = host.pixels.strides
            start = host.memory.reshape(-1)[(box.y * pitch + box.x * pixel) // FLOAT_BYTES :]
            yield start, {"origin": corner, "region": (box.width, box.height), "pitches": (pitch,)}
        elif box.width == host.width == self.width:  # drivers are fastest and surest at a linear copy
            for plane, rows in enumerate(host.rows(box.y, box.y + box.height)):
                yield rows, {offset_keyword: (plane * self.height + corner[1]) * self.width * FLOAT_BYTES}
        else:
            rectangle = {
                "buffer_origin": (corner[0] * FLOAT_BYTES, corner[1], 0),
                "host_origin": (box.x * FLOAT_BYTES, box.y, 0),
                "region": (box.width * FLOAT_BYTES, box.height, self.planes),
                "buffer_pitches": (self.width * FLOAT_BYTES, self.width * self.height * FLOAT_BYTES),
                "host_pitches": (host.width * FLOAT_BYTES, host.width * host.height * FLOAT_BYTES),
            }
            yield host.memory, rectangle


Frame = HostFrame | DeviceFrame
