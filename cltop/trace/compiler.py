"""Compiles the layer on first use."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from cltop.errors import InputError

from .cache import cached_library

FOLDER = Path(__file__).with_name("layer")
SOURCES = sorted(FOLDER.glob("*.c"))
CHECKER = ("-DWITH_CHECKER", *map(str, sorted(FOLDER.glob("checker/*.c"))))
FLAGS = ("-std=gnu11", "-O2", "-ftree-vectorize", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden")
_NEXT_STEP = "install gcc with the C library's headers, or install cltop with its extra `trace`"


def compiled_layer(spare: Path, *, with_checker: bool = False) -> Path:
    sources = b"".join(path.read_bytes() for path in sorted(FOLDER.rglob("*.[ch]")))
    inputs = [*map(str, SOURCES), *(CHECKER if with_checker else ())]
    return compiled_library("libcltop-trace.so", inputs, sources + bytes([with_checker]), spare)


def compiled_library(name: str, inputs: list[str], sources: bytes, spare: Path) -> Path:
    """It is compiled anew when `sources` change."""
    # One home may serve several systems.
    recipe = sources + repr((FLAGS, os.uname().machine, platform.libc_ver())).encode()
    return cached_library(name, recipe, partial(_compile, inputs), spare)


def _compilers() -> Iterator[list[str]]:
    for name in ("cc", "gcc", "clang"):
        if shutil.which(name):
            yield [name]
    if find_spec("ziglang"):
        yield [sys.executable, "-m", "ziglang", "cc"]


def _compile(inputs: list[str], library: Path) -> None:
    complaints = []
    for compiler in _compilers():
        command = [*compiler, *FLAGS, *inputs, "-o", str(library), "-ldl"]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            complaints.append(f"{compiler[-1]}: {error.strerror}")
            continue
        if done.returncode == 0 and library.exists():
            return
        complaints.append("\n".join([f"{compiler[-1]} said:", *done.stderr.splitlines()[:8]]))
    if complaints:
        raise InputError(f"cannot compile the tracing layer; {_NEXT_STEP}. {complaints[0]}")
    raise InputError(f"tracing needs a C compiler once, and there is none; {_NEXT_STEP}")
