"""Watches a program's processes from outside, to say why the layer saw nothing of one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from cltop.model import Finding
from cltop.probe.drivers import find_drivers
from cltop.sentence import phrase

from .environment import INNER_TRACE, SETTINGS
from .loaders import holds_loader_beyond_reach, is_32_bit, is_beyond_reach, linked_loaders, refuses_icd_files
from .summary import missing

MOST_PROCESSES = 200
# They run their command elsewhere, or with an environment of their own.
SANDBOXES = ("flatpak", "snap", "bwrap", "firejail", "docker", "podman", "sudo", "doas", "su", "ssh")
_LOADER = re.compile(r" (/.*/(?:libOpenCL|liboclgrind-rt\.)[^/\n]*)$", re.MULTILINE)
_LIBRARY_NAME = re.compile(r"/([^/\n]*)\.so[^/\n]*$", re.MULTILINE)  # without its version


class Lookout:
    def __init__(self, layer: Path, folder: Path) -> None:
        self._layer, self._folder = layer, folder
        self._drivers = {_LIBRARY_NAME.sub(r"\1", f"/{Path(each.library).name}") for each in find_drivers()}
        self._bypasses: dict[str, Finding] = {}  # by code
        self._sandbox = ""  # a process that lost the variables, whether or not it wanted OpenCL
        self._loader = ""
        self._loaderless: dict[int, str] = {}  # the processes last seen with a driver and no loader

    @property
    def bypasses(self) -> tuple[Finding, ...]:
        """Of processes that loaded OpenCL where the layer could not follow."""
        inner = [_inner_trace()] if (self._folder / INNER_TRACE).exists() else []
        return (*self._bypasses.values(), *inner)

    def look(self, pid: int) -> None:
        with suppress(psutil.Error):
            program = psutil.Process(pid)
            for process in [program, *program.children(recursive=True)][:MOST_PROCESSES]:
                with suppress(psutil.Error, OSError):
                    self._look_at(process)

    def _look_at(self, process: psutil.Process) -> None:
        name, own = process.name(), Path(f"/proc/{process.pid}")
        if name in SANDBOXES:
            self._sandbox = name
        mapped = (own / "maps").read_text(errors="surrogateescape")
        loaders = set(_LOADER.findall(mapped))
        for loader in loaders:
            self._judge_loader(name, loader)
        if self._layer.name in mapped:
            self._loaderless.pop(process.pid, None)
            return
        if not (variables := process.environ()):
            return
        has_driver = not self._drivers.isdisjoint(_LIBRARY_NAME.findall(mapped))
        settled = SETTINGS in variables and self._layer.name in variables.get("OPENCL_LAYERS", "")
        in_view = all(Path(f"{own}/root{path}").exists() for path in (self._layer, self._folder))
        if not (settled and in_view and process.uids().effective == os.geteuid()):
            self._sandbox = self._sandbox or name
            if loaders or has_driver:
                self._bypasses["sandbox"] = _sandboxed(phrase("{:name} loaded OpenCL", name))
        elif has_driver and not loaders:
            if process.pid in self._loaderless:  # at the first look, its loader may have been starting
                self._bypasses["no-layers"] = _built_in_loader(name)
            self._loaderless[process.pid] = name

    def _judge_loader(self, name: str, loader: str) -> None:
        self._loader = loader
        if is_32_bit(loader):
            message = phrase("{:name} is a 32-bit program, which cannot be traced.", name)
            self._bypasses["32-bit"] = missing("32-bit", message)
        elif is_beyond_reach(loader):
            self._bypasses["no-layers"] = missing(
                "no-layers",
                phrase(
                    "{:name} loads {:path}, which has no layers, so calls through it are not seen.",
                    name,
                    loader,
                ),
                phrase("Put ocl-icd's libOpenCL.so.1 in its place, or in LD_PRELOAD."),
            )

    def why_nothing(self, program: str, env: Mapping[str, str]) -> tuple[Finding, ...]:
        """After a run in which no process started the layer. A short one may never have been looked at."""
        name = Path(program).name
        for loader in linked_loaders(program, env):
            self._judge_loader(name, loader)
        if self.bypasses:
            return self.bypasses
        if self._loaderless or holds_loader_beyond_reach(program):
            return (_built_in_loader(next(iter(self._loaderless.values()), name)),)
        if self._sandbox or Path(os.path.realpath(program)).name in SANDBOXES:
            return (_sandboxed(phrase("{:name} ran", self._sandbox or name)),)
        if self._loader:
            message = phrase(
                "{:name} loaded OpenCL, but made no OpenCL call, or its loader found no driver.", name
            )
            fixes = [phrase("`cltop doctor` says which drivers it can find.")]
            if refuses_icd_files(self._loader) and self._layer.name in env.get("OCL_ICD_FILENAMES", ""):
                fixes.append(phrase("If it sets OCL_ICD_VENDORS to a file, set that for cltop too."))
            return (missing("no-call", message, phrase(" ").join(fixes)),)
        message = phrase(
            "{:name} made no OpenCL call, unless in a sandbox or with its environment cleared.", name
        )
        return (missing("no-call", message, _asking_the_doctor(name)),)


def _asking_the_doctor(program: str) -> str:
    from cltop.doctor.apps import APPS

    app = next((app for app in APPS if program.startswith(app)), None)
    return phrase("`cltop doctor {:ours}` says whether it can use OpenCL.", app) if app else ""


def unseen_loaders(paths: Iterable[str]) -> Iterator[Finding]:
    """For the loaders that the layer found asleep when the program had a queue already."""
    for path in sorted(paths):
        yield missing(
            "late-loader",
            phrase(
                "A second loader, {:path}, came after the first queue. Its first launches may be missing.",
                path,
            ),
            phrase("Load the library that needs it before making a queue."),
        )


def _sandboxed(what: str) -> Finding:
    return missing(
        "sandbox",
        phrase("{} in a sandbox, as another user or with its environment cleared, and was not traced.", what),
        phrase("Start cltop inside it, or pass on OPENCL_LAYERS and CLTOP_TRACE."),
    )


def _built_in_loader(name: str) -> Finding:
    return missing(
        "no-layers",
        phrase(
            "{:name} reaches its driver directly, or by a built-in loader that cltop cannot enter.",
            name,
        ),
        phrase(
            "Put ocl-icd's libOpenCL.so.1 in LD_PRELOAD; if that does not help, link the program against it."
        ),
    )


def _inner_trace() -> Finding:
    return missing(
        "inner-trace", phrase("Another `cltop trace` ran inside this one, and has its program's figures.")
    )
