"""Knows a line that reports an error, whichever tool or driver printed it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from cltop.model import ErrorLine
from cltop.opencl.constants import error_name

from .paste import TIME_STAMP, squeeze

BUILD = "clBuildProgram"
LONGEST = 500

# AMD's clinfo and clpeak give a number, hashcat a name.
_CALL = re.compile(r"(?:[\w ()]{1,40}: ?){0,3}(cl[A-Z]\w{1,60}) ?\((?:(-\d{1,6})\)|\) ?: (CL_\w+|-?\d{1,6}))")
_BUILD_LOG = re.compile(r"=== CL_PROGRAM_BUILD_LOG ===|Build Log: ?(.*)")
_BUILD_FAILED = re.compile(
    r"failed to compile program|could not build program|Kernel .* build failed|compilation failed with"
)
# Both are for a line in lower case. Each choice begins with a letter, which keeps the search quick.
_TROUBLE = re.compile(
    r"error ?:|error \||error -\d+$|error relocating|fatal:"
    r"|failed(?:[:!.]?$|[:!]| (?:to|with|for|creating|\())"
    r"|cannot (?:open|allocate)|could not create top dir|unable to (?:open|load)|permission denied"
    r"|no such file|undefined symbol|version `\w+_[\d.]+' not found|registered more than once"
    r"|segmentation fault|core dumped|small bar|resizable bar not|unsupported hsa device"
    r"|hsa_override_gfx_version.* invalid|no devices found/left"
)
_TROUBLE_AT_START = re.compile(
    r"error ?[(\[]|abort was called|terminate called|memory access fault|\w+\(\): |attention!"
    r"|\[[\w ]{3,50}\] .*(?:could not|couldn't|can't|failed|\berror\b|no working opencl)"  # darktable
)
# Steps that darktable tries before another one, and people's own sentences.
_HARMLESS = re.compile(
    r"could not find (?:default )?opencl runtime library|could not load cached binary|\.cl\.bin\b"
    r"|\b(?:I|[Mm]y|we)(?:'\w+)? |\(NULL, "
)
# Values in JSON and XML belong to those readers.
_DATA = ('"', "{", "}", '["', "]", "<")


@lru_cache(maxsize=4096)  # a line meets this in its reader, and again in the search for those left over
def error_line(line: str) -> ErrorLine | None:
    line = TIME_STAMP.sub("", squeeze(line[: 2 * LONGEST]))[:LONGEST]
    if found := _CALL.match(line):
        code = found[2] or found[3]
        return ErrorLine(line=line, call=found[1], code=code if "CL_" in code else error_name(int(code)))
    lower = line.lower()
    troubled = _TROUBLE.search(lower) or _TROUBLE_AT_START.match(lower) or _BUILD_LOG.match(line)
    if not troubled or line.startswith(_DATA) or _HARMLESS.search(line):
        return None
    if (found := _BUILD_LOG.match(line)) or _BUILD_FAILED.search(line):
        log = (found[1],) if found and found[1] else ()
        return ErrorLine(line=line, call=BUILD, code="CL_BUILD_PROGRAM_FAILURE", log=log)
    return ErrorLine(line=line)


def with_compiler_errors(build: ErrorLine, before: list[ErrorLine]) -> ErrorLine:
    """A failed build whose tool prints no log: the compiler's own lines came just before it."""
    said = [one.line for one in before[-10:] if not one.call and "error:" in one.line]
    return replace(build, log=(*said, *build.log))


def opens_log(error: ErrorLine) -> bool:
    """Whether the compiler's log follows this line."""
    return bool(_BUILD_LOG.match(error.line)) or error.line.startswith(f"{BUILD}():")


def error_lines(text: str) -> Iterator[ErrorLine]:
    return filter(None, map(error_line, dict.fromkeys(text.split("\n"))))
