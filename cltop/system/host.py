"""A machine's files and variables, as the doctor's rules see them. A test can make one up."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from . import NAME

MAX_FILE_BYTES = 4 << 20
OPEN_SECONDS = 2
LIBRARY_FOLDERS = (
    "/usr/lib/*-linux-*",
    "/usr/lib/*-linux-*/intel-opencl",
    "/usr/lib64",
    "/usr/lib64/intel-opencl",
    "/usr/lib",
    "/usr/lib/intel-opencl",
    "/usr/local/lib",
    "/usr/local/lib/intel-opencl",
    "/usr/local/nvidia/lib64",
    "/opt/rocm/lib",
    "/opt/rocm/opencl/lib",
)


@dataclass(frozen=True)
class Host:
    """Paths are the machine's own, looked up under `root`. `Host()` is an unknown machine."""

    root: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    system: str = ""  # as cltop.system.NAME

    @staticmethod
    def here() -> "Host":
        return Host(Path("/"), dict(os.environ), NAME)

    def exists(self, path: str) -> bool:
        return self._stat(path) is not None

    def modified(self, path: str) -> float:
        return stat.st_mtime if (stat := self._stat(path)) else 0

    def read(self, path: str) -> str | None:
        """A regular file's text with its line ends as they are, or None."""
        with suppress(OSError, ValueError):
            if (real := self._real(path)).is_file():
                with real.open("rb") as file:
                    return file.read(MAX_FILE_BYTES).decode(errors="replace")
        return None

    def value(self, path: str) -> str:
        return (self.read(path) or "").strip()

    def glob(self, folder: str, pattern: str) -> list[str]:
        with suppress(OSError, ValueError):
            base = self._real(folder)
            names = sorted(match.relative_to(base).as_posix() for match in base.glob(pattern))
            return [f"{folder.rstrip('/')}/{name}" for name in names]
        return []

    def target(self, path: str) -> str:
        """The last name that a chain of links leads to; empty if it leads nowhere."""
        return self._real(path).resolve().name if self.exists(path) else ""

    def libraries(self, pattern: str) -> list[str]:
        found = (self.glob("/", f"{folder[1:]}/{pattern}") for folder in LIBRARY_FOLDERS)
        return [path for paths in found for path in paths if self.exists(path)]

    def has_program(self, name: str) -> bool:
        return any(self.exists(f"{folder}/{name}") for folder in self.env.get("PATH", "").split(os.pathsep))

    def open_error(self, node: str) -> OSError | None:
        """Why a device node will not open. In a thread, because a stuck kernel driver never returns."""
        outcome: list[OSError | None] = []

        def attempt() -> None:
            try:
                os.close(os.open(self._real(node), os.O_RDWR))
                outcome.append(None)
            except OSError as error:
                outcome.append(error)

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(OPEN_SECONDS)
        return outcome[0] if outcome else TimeoutError(0, f"no answer within {OPEN_SECONDS} s")

    def group_id(self, path: str) -> str:
        return str(stat.st_gid) if (stat := self._stat(path)) else ""

    def group_of(self, path: str) -> str:
        """The name of the group that owns a file, or its number where it has no name."""
        number = self.group_id(path)
        entries = (line.split(":") for line in self.value("/etc/group").splitlines())
        return next((entry[0] for entry in entries if entry[2:3] == [number]), number)

    def group_may_write(self, path: str) -> bool:
        return bool((stat := self._stat(path)) and stat.st_mode & 0o020)

    @property
    def is_windows(self) -> bool:
        return self.system == "win32"

    @property
    def is_macos(self) -> bool:
        return self.system == "darwin"

    @property
    def home(self) -> str:
        return self.env.get("HOME", "")

    @property
    def kernel(self) -> str:
        return self.value("/proc/sys/kernel/osrelease")

    @property
    def is_termux(self) -> bool:
        return "TERMUX_VERSION" in self.env or "/com.termux/" in self.env.get("PREFIX", "")

    @property
    def container_mark(self) -> str:
        """What shows that this is a container; empty outside one."""
        files = (path for path in ("/.dockerenv", "/run/.containerenv") if self.exists(path))
        variables = (f"${name}" for name in ("KUBERNETES_SERVICE_HOST", "container") if self.env.get(name))
        return next(files, "") or next(variables, "")

    def _real(self, path: str) -> Path:
        if self.root is None:
            raise FileNotFoundError(path)
        return self.root / path.lstrip("/") if path.startswith("/") else Path(path)

    def _stat(self, path: str) -> os.stat_result | None:
        with suppress(OSError, ValueError):
            return self._real(path).stat()
        return None
