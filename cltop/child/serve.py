"""The child's end of the channel."""

import ctypes
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

import msgspec

from cltop.child import END_MARK, ERROR_MARK, EVENT_MARK, START_MARK, Escaped, ForeignError

T = TypeVar("T")
PR_SET_PDEATHSIG = 1


def serve(handler: Callable[[T], Iterable[object]], request_type: type[T]) -> NoReturn:
    """Send each event that `handler` yields for the parent's request, then end the process."""
    # Drivers print to standard output, so the events take its pipe and it joins standard error.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _expect_trouble()
    request = msgspec.json.decode(sys.stdin.buffer.readline(), type=request_type)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def send(line: bytes) -> None:
        channel.write(EVENT_MARK + line + b"\n")
        channel.flush()

    try:
        send(START_MARK)  # fails if the parent died before we could ask to die with it
        for event in handler(request):
            send(msgspec.json.encode(event))
        send(END_MARK)
    except Exception as error:
        send(ERROR_MARK + msgspec.json.encode(_describe(error)))
    finally:
        os._exit(0)  # drivers' exit handlers crash and hang too


def _describe(error: Exception) -> Escaped:
    def sendable(text: str) -> str:  # JSON cannot carry the surrogates that stand for undecodable bytes
        return text.encode(errors="replace").decode().strip()

    if isinstance(error, ForeignError):
        return Escaped(sendable(str(error)), error.kind)
    if isinstance(error, MemoryError):
        return Escaped("out of memory", "memory")
    if isinstance(error, getattr(sys.modules.get("pyopencl"), "Error", ())):
        return Escaped(sendable(str(error)), "opencl")
    reason = f"{type(error).__name__}: {error}"
    return Escaped(sendable(reason), traceback=sendable("".join(traceback.format_exception(error))))


def _expect_trouble() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # Works even while a hung driver holds the interpreter's lock, which `_exit_with_parent` needs.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):  # when memory runs out, the kernel takes this process first
            Path("/proc/self/oom_score_adj").write_text("1000")


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns once the parent's end of the pipe is closed
    os._exit(1)
