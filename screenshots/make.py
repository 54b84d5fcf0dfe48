"""Makes every picture in this folder, from the real dashboard in tmux on this machine's drivers.

    uv run --group screenshots screenshots/make.py

Needs tmux, the DejaVu fonts and two OpenCL devices, and takes a few minutes. Keep the machine idle meanwhile.
The Monitor's picture lists processes: to leave yours out, run this under `unshare -pf --mount-proc`.
"""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from picture import draw  # noqa: E402

from support.terminal import Terminal  # noqa: E402

SIZE, SMALL = (130, 38), (80, 24)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, XDG_CONFIG_HOME=folder, COLORTERM="truecolor")
        os.environ.pop("NO_COLOR", None)
        terminal = Terminal(Path(folder), [sys.executable, "-m", "cltop"], SIZE)
        try:
            tour(terminal)
        finally:
            terminal.close()


def tour(terminal: Terminal) -> None:
    def press(keys: str, until: str = "") -> None:
        for key in keys.split():
            terminal.keys(key)
            time.sleep(0.2)
        terminal.wait_for(until, seconds=600)

    def picture(name: str, size: tuple[int, int] = SIZE) -> None:
        terminal.resize(*size)
        time.sleep(0.7)
        draw(terminal.screen("-e", "-N"), size, HERE / f"{name}.png")

    terminal.wait_for("System loader")
    press("4", "darktable")
    while "Still examining" in " ".join(terminal.screen().split()):
        time.sleep(0.5)
    picture("doctor")
    press("b", "Cancel")  # the root is selected, so this measures every device
    press("", "b Run")
    press("p Tab j j j j", "CL_DEVICE_MAX_COMPUTE_UNITS")
    picture("info")
    press("2 h", "Peak figures")
    picture("benchmark")
    picture("small", SMALL)
    terminal.resize(*SIZE)
    press("Tab G")
    while "Latency by size" not in terminal.screen():
        press("k")
    picture("memory")

    press("h v b", "Cancel")
    press("", "b Run")
    picture("pipeline")
    press("3", "Load")
    time.sleep(5)
    terminal.wait_for("Command")
    picture("monitor")
    press("2 v b", "Burn")
    press("C-u 3 0 s Enter", "Cancel")
    press("", "b Run")
    picture("burn")
    time.sleep(8)
    press("1 g", "This machine")
    picture("overview")

    # The first device against the last, in the light theme.
    press("p d 5", "Other devices")
    press("Tab")
    while not re.search(r"│ \d+:\d+ ", terminal.screen().partition("v shows")[2]):  # in the pane of detail
        press("j")
    press("Enter", "What changed")
    picture("compare-light")


if __name__ == "__main__":
    main()
