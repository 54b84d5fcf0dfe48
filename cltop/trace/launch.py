"""Starts a program under the layer. It imports little, since the program waits for that."""

import errno
import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from cltop.errors import InputError
from cltop.system.files import is_file

from .capture_store import CaptureStore
from .checks import Checking
from .compiler import compiled_layer
from .environment import layer_variables
from .inheritance import signals_to_ignore, users_environment
from .loaders import stand_in_loader
from .output import Output, leave_terminal
from .signals import SignalRelay
from .successor import Successor

PREFIX = "cltop-trace-"
ABANDONED_SECONDS = 60


class CannotRun(InputError):
    def __init__(self, program: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        super().__init__(f"cannot run {shlex.quote(program)} ({error.strerror}); {_cure(program, missing)}")
        self.status = 127 if missing else 126  # as a shell has them


def _cure(program: str, missing: bool) -> str:
    if is_file(program):
        if not missing or not os.access(program, os.X_OK):
            return "put its interpreter in front, such as `python`, or check its permissions"
        if "/" in program:
            return "the interpreter that it names is missing"
        return f"for the file in this folder, write {shlex.quote(f'./{program}')}"
    if re.match(r"\w+=", program):
        return "to set a variable, put `env` in front"
    if missing and " " in program:
        return "give a command without quotes around it, or through `sh -c`"
    return "check its name and its permissions"


class Launch:
    """A program that has been started. Make it and close it on the main thread."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        timeline: bool = False,
        own_terminal: bool = False,
        checking: Checking | None = None,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        """With `own_terminal` the program gets no input, and its output goes to `output`.

        Raises InputError where there is no compiler or no room, or the program cannot be run.
        """
        self.command, self._cwd = command, cwd
        self.name = Path(command[0]).name
        self.exited = threading.Event()
        self._end_ns: int | None = None
        self._ignored = signals_to_ignore()
        with ExitStack() as cleanup:
            if signal.SIGCHLD in self._ignored:  # the kernel would discard the exit status of each child
                cleanup.callback(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_DFL))
            try:
                self.folder = cleanup.enter_context(private_folder())
                self.layer = compiled_layer(self.folder, with_checker=checking is not None)
                self.env = dict(env or users_environment()) | (checking.variables() if checking else {})
                self.captures = self._prepare_captures(checking, cleanup) if checking else None
                self.stand_in = stand_in_loader(self.env, self.folder)
                self.output = cleanup.enter_context(closing(Output())) if own_terminal else None
            except OSError as error:
                place = f": {error.filename}" if error.filename else ""
                raise InputError(
                    f"cannot prepare the trace ({error.strerror}{place}); check TMPDIR and XDG_CACHE_HOME"
                ) from None
            self.signals = cleanup.enter_context(closing(SignalRelay()))
            self._start(timeline)
            self._cleanup = cleanup.pop_all()
        threading.Thread(target=self._wait, daemon=True).start()

    def _prepare_captures(self, checking: Checking, cleanup: ExitStack) -> CaptureStore | None:
        if not (checking.for_replay or checking.for_alarms):
            return None
        from .kernel_caches import without_kernel_caches

        store = cleanup.enter_context(closing(CaptureStore.create()))
        self.env |= store.variables(for_replay=checking.for_replay, for_alarms=checking.for_alarms)
        self.env |= cleanup.enter_context(without_kernel_caches(self.env, self.folder / "cache"))
        return store

    def _start(self, timeline: bool) -> None:
        env = self.env
        env |= self.stand_in.variables if self.stand_in else {}
        self._origin = time.monotonic_ns()
        env |= layer_variables(self.command, env, self.layer, self.folder, self._origin, timeline=timeline)
        try:
            self.process = self._spawn(self.command)
        except OSError as error:
            raise CannotRun(self.command[0], error) from None
        finally:
            if self.output:
                self.output.handed_over()
        self.signals.connect(self.process.send_signal)

    def _spawn(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        terminal = self.output.terminal if self.output else None
        file = shutil.which(command[0])  # Popen would pass over a script with no #!, to a later namesake
        try:
            return subprocess.Popen(
                command,
                executable=file,
                env=self.env,
                cwd=self._cwd,
                close_fds=False,
                stdin=subprocess.DEVNULL if self.output else None,
                stdout=terminal,
                stderr=terminal,
                preexec_fn=self._prepare_child,  # it also rules out posix_spawn, which ignores two signals
            )
        except OSError as error:
            if error.errno != errno.ENOEXEC or not file or _is_binary(file):
                raise
        return self._spawn(["/bin/sh", "--", file, *command[1:]])

    def _prepare_child(self) -> None:
        for number in self._ignored:
            signal.signal(number, signal.SIG_IGN)
        if self.output:
            leave_terminal()

    def _wait(self) -> None:
        self.process.wait()
        self._end_ns = self.elapsed_ns()
        self.exited.set()

    def elapsed_ns(self) -> int:
        """On the layer's clock, which stops when the program ends."""
        return self._end_ns or time.monotonic_ns() - self._origin

    def close(self) -> None:
        self._cleanup.close()


def _is_binary(path: str) -> bool:
    """By the shells' rule."""
    with Path(path).open("rb") as file:
        return b"\0" in file.readline(128)


def is_locked(descriptor: int) -> bool:
    """Each process of a trace holds a lock on its recording while it lives, and cltop one on the folder."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    return False


@contextmanager
def private_folder() -> Iterator[Path]:
    """It is removed afterwards, even if cltop is killed."""
    _remove_abandoned()
    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX)).absolute()
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        # A process that finds no folder records nothing. One may slip a file in during the first attempt.
        cleanup.enter_context(closing(Successor('rm -rf "$1" || rm -rf "$1"', str(folder))))
        descriptor = os.open(folder, os.O_RDONLY)
        cleanup.callback(os.close, descriptor)
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield folder


def _remove_abandoned() -> None:
    """The folders of runs that were killed along with their successor, as by a service manager."""
    for path in Path(tempfile.gettempdir()).glob(f"{PREFIX}{'?' * 8}"):
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                status = os.fstat(descriptor)
                is_old = time.time() - status.st_mtime > ABANDONED_SECONDS
                is_ours = status.st_uid == os.getuid() and any(path.glob("recording-*"))
                if is_old and is_ours and not is_locked(descriptor):
                    shutil.rmtree(path)
            finally:
                os.close(descriptor)
