"""The child that does what applications do: load every driver at once, through the system's loader."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from cltop.child.serve import serve
from cltop.model import Loader, SeenPlatform
from cltop.opencl import decode
from cltop.opencl.api import DEVICE_TYPE_ALL, CallFailed, OpenCL
from cltop.opencl.catalogue import LOADER_PROPERTIES, PROPERTIES
from cltop.opencl.constants import DEVICE_TYPES
from cltop.opencl.loading import LoadFailed, open_loader
from cltop.system.process import native

from .messages import Asking, LoaderRequest, LoaderSoFar

CONTEXT_DEVICES = 0x1081


def probe(request: LoaderRequest) -> Iterator[Asking | LoaderSoFar]:
    try:
        cl = open_loader(request.library)
    except LoadFailed as error:
        yield LoaderSoFar(Loader(library=request.library, status="unloadable", reason=str(error)))
        return
    loader = Loader(library=native.file_of(cl.library) or request.library)
    yield LoaderSoFar(loader)
    if os.path.realpath(loader.library) == os.path.realpath(request.known):
        return

    if ask := cl.loader_info():
        for entry in LOADER_PROPERTIES:
            try:
                loader.properties[entry.name] = decode.text(ask(entry.code))
            except CallFailed as error:
                loader.errors[entry.name] = str(error)
        yield LoaderSoFar(loader)

    platforms = cl.platforms()
    loader = replace(loader, platforms=tuple(_see(cl, platform) for platform in platforms))
    yield LoaderSoFar(loader)

    for call, attempt in _calls_without_platform(cl, platforms).items() if request.null_platform else ():
        yield Asking(call)
        loader.null_platform[call] = _outcome(attempt)
        yield LoaderSoFar(loader)


def _outcome(attempt: Callable[[], str]) -> str:
    try:
        return attempt()
    except CallFailed as error:
        return str(error)


def _text(ask: Callable[[int, int], bytes], handle: int, name: str) -> str:
    return _outcome(lambda: decode.text(ask(handle, PROPERTIES[name].code)))


def _devices(cl: OpenCL, platform: int | None) -> list[int]:
    try:
        return cl.devices(platform)
    except CallFailed:
        return []


def _see(cl: OpenCL, platform: int) -> SeenPlatform:
    return SeenPlatform(
        name=_text(cl.platform_info, platform, "CL_PLATFORM_NAME"),
        version=_text(cl.platform_info, platform, "CL_PLATFORM_VERSION"),
        devices=tuple(_text(cl.device_info, device, "CL_DEVICE_NAME") for device in _devices(cl, platform)),
    )


def _calls_without_platform(cl: OpenCL, platforms: list[int]) -> dict[str, Callable[[], str]]:
    """Keyed and worded as in clinfo's section "NULL platform behavior", but errors have their CL_ names."""

    def success(device: int) -> str:
        platform = decode.integer(cl.device_info(device, PROPERTIES["CL_DEVICE_PLATFORM"].code))
        return f"Success [{_text(cl.platform_info, platform, 'CL_PLATFORM_ICD_SUFFIX_KHR')}]"

    def default_device() -> int:
        if not (devices := cl.devices(None)):
            raise CallFailed("CL_DEVICE_NOT_FOUND")
        return devices[0]

    def other_device() -> int:
        default = _devices(cl, None)
        others = [device for each in platforms for device in _devices(cl, each) if device not in default]
        if not others:
            raise CallFailed("CL_DEVICE_NOT_FOUND")
        return others[0]

    def context_on(device: int) -> str:
        with cl.context(None, device):
            return success(device)

    def context_from(device_type: int) -> str:
        with cl.context_without_platform(device_type) as context:
            devices = decode.array("P", cl.context_info(context, CONTEXT_DEVICES))
            names = (_text(cl.device_info, device, "CL_DEVICE_NAME") for device in devices)
            return f"Success ({len(devices)}): {', '.join(dict.fromkeys(names))}"

    calls: dict[str, Callable[[], str]] = {
        "clGetPlatformInfo(NULL, CL_PLATFORM_NAME, ...)": partial(
            _text, cl.platform_info, 0, "CL_PLATFORM_NAME"
        ),
        "clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, ...)": lambda: success(default_device()),
        "clCreateContext(NULL, ...) [default]": lambda: context_on(default_device()),
    }
    if len(platforms) > 1:
        calls["clCreateContext(NULL, ...) [other]"] = lambda: context_on(other_device())
    for mask, name in (DEVICE_TYPES | {DEVICE_TYPE_ALL: "CL_DEVICE_TYPE_ALL"}).items():
        calls[f"clCreateContextFromType(NULL, {name})"] = partial(context_from, mask)
    return calls


if __name__ == "__main__":
    serve(probe, LoaderRequest)
