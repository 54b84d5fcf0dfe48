"""Reads the kernel's one-value files. Any of them can be absent, forbidden or failing."""

from pathlib import Path


def text(file: Path) -> str:
    try:
        return file.read_bytes().decode(errors="replace").strip()
    except OSError:
        return ""


def driver_name(device: Path) -> str:
    try:
        return (device / "driver").readlink().name
    except OSError:
        return ""


def is_asleep(device: Path) -> bool:
    """The kernel answers this from its own records, without touching the device."""
    return text(device / "power/runtime_status") in ("suspended", "suspending", "resuming")
