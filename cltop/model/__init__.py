"""Frozen records. A live machine and a pasted dump become the same Snapshot.

Field names are the keys of the snapshot JSON: add fields with defaults, never rename one.
"""

from .assessment import Assessment
from .diagnosis import Check, Finding, Severity, Verdict
from .hardware import Address, Described, Device, Driver, DriverStatus, Loader, Platform, SeenPlatform
from .readings import Process, Reading
from .results import Peak, Result, Stage, Status
from .snapshot import Snapshot

__all__ = [
    "Address",
    "Assessment",
    "Check",
    "Described",
    "Device",
    "Driver",
    "DriverStatus",
    "Finding",
    "Loader",
    "Peak",
    "Platform",
    "Process",
    "Reading",
    "Result",
    "SeenPlatform",
    "Severity",
    "Snapshot",
    "Stage",
    "Status",
    "Verdict",
]
