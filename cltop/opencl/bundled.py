"""Makes the bundled PoCL compile for the processor that it runs on.

Its LLVM 14 names newer processors wrongly, or not at all, while PoCL picks its library of built-in functions
by the processor's features. Where the two differ, nothing builds (Zen 5), or built-in functions on wide
vectors abort the compiler or answer wrongly (Zen 4). This release of PoCL has no setting for either.
"""

import ctypes
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# The wheel names its library by a hash of the contents, so in this file the offsets hold.
KNOWN_LIBRARY = "libpocl-21062cec.so"
TRIPLE_OFFSET, TARGET_OFFSET = 632, 640  # of llvm_target_triplet and llvm_cpu in PoCL's device
TRIPLE = b"x86_64-unknown-linux-gnu"
UNKNOWN, BASELINE = b"generic", b"x86-64"
# The processor that each library was compiled for, and the features by which Linux shows one like it.
TARGETS = {
    b"skylake-avx512": {"avx512f", "avx512cd", "avx512vl", "avx512bw", "avx512dq"},
    b"haswell": {"avx2", "fma", "f16c", "bmi1", "bmi2", "abm", "movbe"},
    b"sandybridge": {"avx", "popcnt"},
}


def pyopencl_folder() -> Path:
    spec = find_spec("pyopencl")
    assert spec and spec.origin, "pyopencl is a dependency"
    return Path(spec.origin).parent


def retarget(library: str, device_handle: int) -> None:
    """Call before the first build. It changes this process's memory, and no file."""
    if Path(library).name != KNOWN_LIBRARY:
        return
    if ctypes.c_char_p.from_address(device_handle + TRIPLE_OFFSET).value != TRIPLE:
        return
    target = ctypes.c_char_p.from_address(device_handle + TARGET_OFFSET)
    if name := target_for(_features(), target.value):
        target.value = name  # PoCL keeps the pointer; the names are constants, and live as long


def target_for(features: set[str], detected: bytes | None) -> bytes | None:
    matching = next((name for name, needed in TARGETS.items() if needed <= features), None)
    return matching or (BASELINE if detected == UNKNOWN else None)


def _features() -> set[str]:
    with suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as lines:
        return set(next((line for line in lines if line.startswith("flags")), "").split())
    return set()
