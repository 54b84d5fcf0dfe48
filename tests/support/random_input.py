"""Sends seeded random keys, clicks, pastes and resizes to the real dashboard in a pseudo-terminal."""

import os
import random
import re
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from support.fake_driver import fake_driver

TESTS = Path(__file__).parents[1]
FILES = sorted([TESTS / "data" / "snapshot-v1.json", *(TESTS / "formats/readers/fixtures").glob("*.*")])
SEQUENCES = "[A [B [C [D [H [F [5~ [6~ [Z [3~ [1;5F [1;5H [1;2D OP"  # arrows, pages and the like
SPECIAL_KEYS = [f"\x1b{code}" for code in SEQUENCES.split()] + list("\r\r\r\t\t\x10\x7f\x15\x01\x18\x16")
KEYS = [*"123456" * 3, *"abcdefghjklmnoprstuvwxyzG/?<> .~é漢", *"jjvv", *SPECIAL_KEYS]
ESCAPE, QUIT = "\x1b[27u", "\x11"  # spelt so that Esc cannot join the next key
PHRASES = [
    "e\r\r",
    "o\r\r",
    "\x10\x1b[6~",
    "\x10\r\r",
    "\x10theme\r",
    "t\r\r",
    "\t\r\r",
    "5\tj\r",
    "2v",
    "/mem",
]
PASTES = [
    "",
    "\n",
    "[b]x[/nope]",
    "\x00\x07\x9b",
    "x" * 3000,
    "{}",
    "out.md",
    "/",
    "../x.csv",
    "~nobody/x.json",
]
SIZES = [(80, 24), (160, 50), (100, 36), (3, 24), (1, 1), (200, 3), (40, 10), (300, 90)]
PATIENCE_SECONDS = 90


class Session:
    """One start of the dashboard. Its home, history and exports all lie in `folder`."""

    def __init__(self, folder, driver, arguments):
        import pty

        names = ("HOME", "TMPDIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PATH")
        environment = os.environ | dict.fromkeys(names, str(folder))
        environment |= {"OCL_ICD_VENDORS": str(driver), "TERM": "xterm-256color", "PYTHONPATH": str(TESTS)}
        self._terminal, inner = pty.openpty()
        os.set_blocking(self._terminal, False)
        self.resize(80, 24)
        self.output = b""
        python = [sys.executable, "-P"]  # or the history's folder, cltop, would pass for the package
        command = [shutil.which("setsid"), "--ctty", *python, "-m", "support.confined", *arguments]
        self.process = subprocess.Popen(
            command, stdin=inner, stdout=inner, stderr=inner, cwd=folder, env=environment
        )
        os.close(inner)
        self.wait(lambda: b"Benchmark" in self.output)

    def resize(self, width, height):
        import termios

        self.size = width, height
        termios.tcsetwinsize(self._terminal, (height, width))

    def rest(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and select.select([self._terminal], [], [], left)[0]:
            try:
                self.output = self.output[-60_000:] + os.read(self._terminal, 1 << 16)
            except OSError:  # it has ended
                time.sleep(left)

    def wait(self, condition):
        end = time.monotonic() + PATIENCE_SECONDS
        while not condition() and self.process.poll() is None and time.monotonic() < end:
            self.rest(0.02)

    def send(self, text):
        unsent = text.encode()

        def write():
            nonlocal unsent
            with suppress(OSError):
                unsent = unsent[os.write(self._terminal, unsent) :]
            return not unsent

        self.wait(write)

    def end(self):
        """Empty if it still answers a key and leaves in order; otherwise, what it printed."""
        self.send(QUIT)
        self.wait(lambda: False)
        if (code := self.process.poll()) is None:
            self.output = b""
            self.process.send_signal(signal.SIGUSR1)
            self.rest(1)
        else:
            self.rest(0.05)
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)
        printed = self.output.rpartition(b"\x1b[?1049l")[2].decode(errors="replace")
        if code is None:
            stacks = re.sub(r"\x1b.*", "", printed.partition("Thread 0x")[2])
            return f"It had not quit {PATIENCE_SECONDS} s after the last key.\n{stacks}"
        return f"Exit code {code}.\n{printed}" if code or "Traceback" in printed else ""


def _act(session, chance):
    def mouse(button, end):
        return f"\x1b[<{button};{x};{y}{end}"

    x, y = (chance.randint(1, side) for side in session.size)
    match chance.choices(range(7), (50, 14, 8, 14, 6, 3, 4))[0]:
        case 0:
            session.send(chance.choice(KEYS))
        case 1:
            session.send(ESCAPE)
        case 2:
            session.send(chance.choice(PHRASES))
        case 3:
            y = chance.choice([y, y, 1, session.size[1]])  # the tabs and the footer are one line each
            session.send((mouse(0, "M") + mouse(0, "m")) * chance.randint(1, 3))
        case 4:  # the wheel, a drag, and half a click
            session.send(mouse(chance.choice([64, 65, 0, 32, 35, 2]), chance.choice("MMm")))
        case 5:
            whole = chance.choice(FILES).read_text("utf-8", errors="replace")
            pasted = chance.choice([whole, whole[: chance.randrange(len(whole))], chance.choice(PASTES)])
            session.send(f"\x1b[200~{pasted}\x1b[201~")
        case 6:
            session.resize(*chance.choice([*SIZES, (chance.randint(1, 200), chance.randint(1, 60))]))


def random_run(seed, seconds, folder):
    """What went wrong, or nothing. The seed fixes the input, though not the moments at which it is read."""
    chance = random.Random(seed)
    driver = fake_driver(
        folder / "driver",
        vendor=chance.choice(["amd", "nvidia", "intel", "arm"]),
        devices=chance.choice([0, 1, 2, 3, 8]),  # a burn-in starts a child for each
        hostile=chance.random() < 0.3,
        properties={"CL_DEVICE_GLOBAL_MEM_SIZE": 256 << 20, "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 64 << 20},
    )
    while seconds > 0:  # random input also finds the ways to quit
        files = chance.sample(FILES, chance.choice([0, 0, 0, 1, 2]))
        session = Session(folder, driver, ["open", *files] if files else [])
        started = time.monotonic()
        while session.process.poll() is None and time.monotonic() - started < seconds:
            for _ in range(chance.choice([1, 1, 2, 3, 8])):
                _act(session, chance)
            session.rest(chance.choice([0.002, 0.02, 0.05, 0.25]))
        seconds -= time.monotonic() - started + 0.1
        if trouble := session.end():
            return trouble
    return ""
