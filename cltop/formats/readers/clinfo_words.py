"""The words that clinfo prints for OpenCL's constants."""

from collections import defaultdict

from cltop.opencl import constants
from cltop.opencl.property import Property

from .merge import canonical

# In the order of each family's constants. A slash separates spellings.
_WORDS = (
    (constants.DEVICE_TYPES, "Default, CPU, GPU, Accelerator/CL_DEVICE_TYPE_ACCRLERATOR, Custom"),
    (constants.CACHE_TYPES, "None, Read-Only, Read-Write"),
    (constants.LOCAL_MEMORY_TYPES, "None, Local/Scratchpad, Global"),
    (constants.QUEUE, "Out-of-order execution, Profiling"),
    (constants.DEVICE_ENQUEUE, "supported, replaceable default queue"),
    (
        constants.ATOMICS,
        "relaxed, acquire-release, sequentially-consistent, "
        "work-item scope, work-group scope, device scope, all-devices scope",
    ),
    (
        constants.PARTITIONS,
        "equally, by counts, by affinity domain, by names/by names (Intel)/by name (Intel extension)",
    ),
    (
        constants.PARTITIONS_EXT,
        "equally, by counts, "
        "by names/by names (Intel)/CL_DEVICE_PARTITION_BY_NAMES_INTEL_EXT, by affinity domain",
    ),
    (
        constants.AFFINITY,
        "NUMA, L4 cache, L3 cache, L2 cache, L1 cache, next partitionable/next partitionalbe",
    ),
    (constants.AFFINITY_EXT, "L1 cache, L2 cache, L3 cache, L4 cache, NUMA, next fissionable"),
    (constants.COMMAND_BUFFER, "kernel printf, device side enqueue, simultaneous use, out of order"),
    (constants.MUTABLE_DISPATCH, "Global Offset, Local Offset, Local Size, Arguments, Exec Info"),
    (constants.TERMINATE, "Context"),
    (
        constants.MEMORY_HANDLES,
        "Opaque FD, Opaque Win32/Opaqe Win32, Opaque Win32 KMT, D3D11 Texture, D3D11 Texture KMT, "
        "D3D12 Heap, D3D12 Resource, DMA buffer",
    ),
    (constants.SEMAPHORE_TYPES, "Binary"),
    (constants.SEMAPHORE_HANDLES, "Opaque FD, Opaque Win32, Opaque Win32 KMT, Sync FD, D3D12 Fence"),
    (constants.INTEL_FEATURES, "DP4A, DPAS"),
    (
        constants.INTEL_USM,
        "USM access, USM atomic access, USM concurrent access, USM concurrent atomic access",
    ),
    (
        constants.INTEROPS,
        "None, GL, EGL/CL_EGL_DISPALY_KHR, GLX, WGL, CGL, D3D9 (KHR), D3D9Ex (KHR), DXVA (KHR), D3D10, "
        "D3D11, D3D9 (INTEL), D3D9Ex (INTEL), DXVA (INTEL), VA-API",
    ),
    (constants.ARM_TERMINATION, "Controlled Success, Controlled Failure/Controlled Failurure, Query"),
    (
        constants.ARM_SCHEDULING,
        "Kernel batching, Work-group batch size, Work-group batch size modifier, Deferred flush, "
        "Register allocation, Warp throttling, Compute unit batch queue size, Compute unit limit",
    ),
)


def _meanings() -> dict[str, set[str]]:
    meanings = defaultdict(set)
    for family, words in _WORDS:
        for name, spellings in zip(family.values(), words.split(", "), strict=False):
            for spelling in spellings.split("/"):
                meanings[canonical(spelling)].add(name)
    return meanings


_MEANINGS = _meanings()


def constant_value(entry: Property, word: str) -> int:
    """The value of the constant that a word or a CL_ name stands for. Raises ValueError."""
    if word.startswith("0x") and len(word) <= 18:
        return int(word, 16)
    meanings = _MEANINGS.get(canonical(word), ())
    for value, name in entry.constants.items():
        if name == word or name in meanings:
            return value
    raise ValueError(word)
