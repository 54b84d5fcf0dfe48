"""Standard streams that may be closed, full, left by their reader, or poor in characters."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from cltop.errors import InputError


class Outlet(io.RawIOBase):
    """Remembers the first write that fails, and drops the rest, so that cleaning up can still print."""

    def __init__(self, stream: TextIO, *, raises: bool) -> None:
        self._raw: Any = getattr(stream.buffer, "raw", stream.buffer)
        self.raises = raises
        self.failure: OSError | None = None

    def write(self, data: Any) -> Any:
        if self.failure is None:
            try:
                return self._raw.write(data)
            except OSError as error:
                # Windows calls a pipe without a reader an invalid argument.
                self.failure = OSError(errno.EPIPE, "Broken pipe") if error.errno == errno.EINVAL else error
                if self.raises:
                    raise self.failure from None
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> Any:
        return self._raw.fileno()

    def isatty(self) -> Any:
        return self._raw.isatty()

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Lost output ends in an InputError, whatever else was raised, unless its reader just left."""
        try:
            yield
        finally:
            with suppress(OSError):
                sys.stdout.flush()
            if self.failure and not isinstance(self.failure, BrokenPipeError):
                raise InputError(f"cannot write the output ({self.failure.strerror}); send it elsewhere")


@contextmanager
def guarded_streams() -> Iterator[Outlet]:
    """Gives the outlet of standard output. Messages that cannot be written stop nothing."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed: it reads as empty and refuses writes
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode, closefd=False))
    output, messages = Outlet(sys.stdout, raises=True), Outlet(sys.stderr, raises=False)
    with redirect_stdout(_text(output, sys.stdout)), redirect_stderr(_text(messages, sys.stderr)):
        yield output


def outlive_output() -> None:
    """For a command that also writes a file: it goes on when standard output is lost."""
    outlet = getattr(sys.stdout.buffer, "raw", None)
    if isinstance(outlet, Outlet):
        outlet.raises = False


def _text(outlet: Outlet, like: TextIO) -> io.TextIOWrapper:
    # Windows would give a file or a pipe its old code page, which lacks our bars and many names.
    encoding = like.encoding if like.isatty() or os.environ.get("PYTHONIOENCODING") else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "replace", line_buffering=True)
