"""How much memory is free."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil


class _Controller(NamedTuple):
    mount: str
    limits: tuple[str, ...]
    usage: str
    reclaimable: str  # the line of memory.stat for cached files, which count as used but give way


_CGROUP_V1 = _Controller(
    "sys/fs/cgroup/memory", ("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file"
)
_CGROUP_V2 = _Controller("sys/fs/cgroup", ("memory.max", "memory.high"), "memory.current", "inactive_file")


def free_memory(root: Path = Path("/")) -> int:
    """Bytes that this process can still take before the machine, or any cgroup above it, runs out."""
    try:
        available = psutil.virtual_memory().available
    except OSError:  # /proc/meminfo is forbidden; this figure leaves out the caches that would give way
        available = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(0, min([available, *_cgroup_headrooms(root)]))


def _cgroup_headrooms(root: Path) -> Iterator[int]:
    try:
        memberships = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, names, path = membership.split(":", 2)
        if names and "memory" not in names.split(","):
            continue
        controller = _CGROUP_V1 if names else _CGROUP_V2
        group = PurePosixPath(path.lstrip("/"))
        for level in (group, *group.parents):  # a container sees its own group at the mount's top
            yield from _headrooms(root / controller.mount / level, controller)


def _headrooms(folder: Path, controller: _Controller) -> Iterator[int]:
    used = 0
    with suppress(OSError, ValueError):
        used = int((folder / controller.usage).read_text())
        stat = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        used -= int(stat.get(controller.reclaimable, 0))
    for name in controller.limits:
        with suppress(OSError, ValueError):  # "max" means no limit
            yield int((folder / name).read_text()) - used
