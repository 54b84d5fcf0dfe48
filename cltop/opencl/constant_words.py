"""The words that people read for OpenCL's constants, on screen and in a report that is opened again."""

from itertools import takewhile

from .property import Property

# Constants whose names do not read well once their family's prefix is gone.
_WORDS = {
    "CL_NONE": "none",
    "CL_DEVICE_TYPE_CPU": "CPU",
    "CL_DEVICE_TYPE_GPU": "GPU",
    "CL_FP_DENORM": "denormals",
    "CL_FP_INF_NAN": "infinity and NaN",
    "CL_FP_ROUND_TO_INF": "round to infinity",
    "CL_FP_FMA": "fused multiply-add",
    "CL_FP_SOFT_FLOAT": "emulated in software",
    "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT": "correctly rounded divide and sqrt",
    "CL_READ_ONLY_CACHE": "read-only",
    "CL_READ_WRITE_CACHE": "read and write",
    "CL_EXEC_KERNEL": "OpenCL kernels",
    "CL_EXEC_NATIVE_KERNEL": "native functions",
    "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE": "out of order",
    "CL_QUEUE_PROFILING_ENABLE": "profiling",
    "CL_DEVICE_ATOMIC_ORDER_RELAXED": "relaxed",
    "CL_DEVICE_ATOMIC_ORDER_ACQ_REL": "acquire-release",
    "CL_DEVICE_ATOMIC_ORDER_SEQ_CST": "sequentially consistent",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM": "work-item scope",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP": "work-group scope",
    "CL_DEVICE_ATOMIC_SCOPE_DEVICE": "device scope",
    "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES": "all-devices scope",
    "CL_DEVICE_AFFINITY_DOMAIN_NUMA": "NUMA",
    "CL_DEVICE_FEATURE_FLAG_DP4A_INTEL": "DP4A",
    "CL_DEVICE_FEATURE_FLAG_DPAS_INTEL": "DPAS",
}
_SUFFIXES = ("KHR", "EXT", "INTEL", "ARM")


def constant_words(entry: Property, name: str) -> str:
    if name in _WORDS or name not in entry.constants.values():
        return _WORDS.get(name, name)
    *words, last = name.split("_")
    words += [] if last in _SUFFIXES else [last]
    columns = zip(*(constant.split("_") for constant in entry.constants.values()), strict=False)
    family = list(takewhile(lambda column: len(set(column)) == 1, columns))
    return " ".join(words[min(len(family), len(words) - 1) :]).lower()
