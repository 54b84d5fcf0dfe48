"""Starts a child, reads its events, and makes sure that it ends."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal

import msgspec

from cltop.child import END_MARK, ERROR_MARK, EVENT_MARK, START_MARK, Escaped

POLL_SECONDS = 0.02
LOW_PRIORITY = 10  # added to our niceness
LOG_LINES = 40
LOG_LINE_BYTES = 500


class Cancelled(Exception):
    """The caller's cancel event was set, and the child was killed."""


class ChildFailed(Exception):
    """With `internal`, the fault is cltop's own, and `log` ends with the traceback.

    `kind` is that of a ForeignError that ended the child, "opencl" or "memory"; else it is empty.
    """

    def __init__(
        self,
        status: Literal["crashed", "hung"],
        reason: str,
        log: str,
        *,
        internal: bool = False,
        kind: str = "",
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason
        self.log = log
        self.internal = internal
        self.kind = kind

    @property
    def cause(self) -> str:
        """One line: whose fault it is, and what happened."""
        culprit = "internal error in cltop" if self.internal else f"the driver {self.status}"
        return ": ".join([culprit, *self.reason.splitlines()[:1]])

    @property
    def account(self) -> str:
        """The cause and the driver's last line, as the reason of a failed result."""
        last_line = [] if self.internal else self.log.splitlines()[-1:]
        return "; its last output: ".join([self.cause, *last_line])


def run_child(
    module: str,
    request: msgspec.Struct,
    event_type: Any,
    *,
    env: Mapping[str, str],
    deadline: float | Callable[[], float],
    cancel: threading.Event | None = None,
    low_priority: bool = False,
) -> Generator[Any, None, None]:
    """Yield the events of `python -m module`, which calls `serve`, decoded as `event_type`.

    `deadline` is the longest silence, in seconds; a callable is asked before each wait for an event.
    Consume the generator on one thread: Linux kills the child when the thread that started it ends.
    """
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module],  # -P: files in the working directory shadow no module
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env,
        # A group of its own, so that a driver's compiler dies with it. Not a session: Linux shares
        # the processor equally between sessions, whatever priority a child takes.
        process_group=0,
    )
    assert process.stdin and process.stdout and process.stderr
    if low_priority and sys.platform != "win32":  # before the request, so that a driver's threads inherit it
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + LOW_PRIORITY)
    events: SimpleQueue[bytes | None] = SimpleQueue()
    log: deque[bytes] = deque(maxlen=LOG_LINES)
    log_reader = threading.Thread(target=_keep_tail, args=(process.stderr, log), daemon=True)
    log_reader.start()
    threading.Thread(target=_forward_events, args=(process.stdout, events), daemon=True).start()

    def final_log() -> str:
        _kill(process)
        log_reader.join(0.2)
        return b"".join(log.copy()).decode(errors="replace").strip()

    started = False
    try:
        with suppress(OSError):  # a child that died at once is reported below
            process.stdin.write(msgspec.json.encode(request) + b"\n")
            process.stdin.flush()
        while True:
            seconds = deadline() if callable(deadline) else deadline
            line = _next_line(events, seconds, cancel)
            if line == END_MARK:
                return
            if line is None:
                reason, words = _cause_of_death(process.wait(seconds)), final_log()
                if not started:
                    reason = ": ".join(
                        [f"its child process could not start ({reason})", *words.splitlines()[-1:]]
                    )
                raise ChildFailed("crashed", reason, words, internal=not started)
            if line == START_MARK:
                started = True
            elif line.startswith(ERROR_MARK):
                error = msgspec.json.decode(line.removeprefix(ERROR_MARK), type=Escaped)
                words = f"{final_log()}\n{error.traceback}".strip()
                raise ChildFailed(
                    "crashed", error.reason, words, internal=bool(error.traceback), kind=error.kind
                )
            else:
                yield msgspec.json.decode(line, type=event_type)
    except (TimeoutError, subprocess.TimeoutExpired):
        raise ChildFailed("hung", f"no answer within {seconds:g} s", final_log()) from None
    finally:
        _kill(process)
        with suppress(OSError):
            process.stdin.close()


def _next_line(
    events: SimpleQueue[bytes | None], deadline: float, cancel: threading.Event | None
) -> bytes | None:
    # Counting polls, not reading a clock, keeps a suspended cltop from calling its children hung.
    for _ in range(round(deadline / POLL_SECONDS) + 1):
        if cancel is not None and cancel.is_set():
            raise Cancelled
        with suppress(Empty):
            return events.get(timeout=POLL_SECONDS)
    raise TimeoutError


def _forward_events(pipe: IO[bytes], events: SimpleQueue[bytes | None]) -> None:
    with pipe:
        for line in pipe:
            if line.endswith(b"\n") and (event := line.partition(EVENT_MARK)[2].strip()):
                events.put(event)
    events.put(None)


def _keep_tail(pipe: IO[bytes], log: deque[bytes]) -> None:
    with pipe:
        while line := pipe.readline(LOG_LINE_BYTES):
            log.append(line)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    # A process stuck inside a kernel driver cannot die; waiting for it would freeze us too.
    # `wait` with a timeout would poll, and notice the end up to 50 ms late.
    reaper = threading.Thread(target=process.wait, daemon=True)
    reaper.start()
    reaper.join(0.2)


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    cause = f"killed by signal {-code} ({signal.strsignal(-code)})"
    return f"{cause}, usually for lack of memory" if -code == signal.SIGKILL else cause
