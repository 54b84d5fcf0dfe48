"""Holds the arithmetic of `cltop burn` against the fp32 figure of `cltop bench`, on each device.

Run it on a quiet machine with `uv run benchmarks/burn.py [-d DEVICE]`. Each round measures both in turn,
and the median of the rounds' ratios is judged. It prints Markdown, and exits with 1 if the target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from statistics import median

from cltop.formats import snapshot_json
from cltop.model import Snapshot
from cltop.text import figure

LEAST_SHARE = 0.9


def cltop(*arguments: str) -> Snapshot:
    with tempfile.TemporaryDirectory() as home:  # a history of its own
        command = [sys.executable, "-m", "cltop", *arguments, "--json"]
        done = subprocess.run(
            command, env=os.environ | {"XDG_DATA_HOME": home}, capture_output=True, text=True
        )
    if done.returncode:
        sys.exit(f"cltop {' '.join(arguments)} failed:\n{done.stderr[-1000:]}")
    return snapshot_json.loads(done.stdout)


def one_round(device_id: str, duration: str) -> tuple[float, float]:
    (measured,) = cltop("bench", "-d", device_id, "--test", "fp32").devices
    (burnt,) = cltop("burn", "-d", device_id, "--duration", duration, "--memory-limit", "1G").devices
    assert burnt.burn and burnt.burn.gflops
    return max(row.value or 0 for row in measured.results), burnt.burn.gflops


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--device", help="as for cltop; by default every device")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--duration", default="15s")
    arguments = parser.parse_args()
    snapshot, shares = cltop("info", *(["-d", arguments.device] if arguments.device else [])), []
    print("| Driver | fp32, GFLOPS | Burn, GFLOPS | Share | Wanted |\n|---|---|---|---|---|")
    for device in snapshot.devices:
        peaks, burns = zip(
            *(one_round(device.id, arguments.duration) for _ in range(arguments.rounds)), strict=True
        )
        shares.append(median(burn / peak for burn, peak in zip(burns, peaks, strict=True)))
        driver = f"{snapshot.platform_of(device).name} {device.text('CL_DRIVER_VERSION')}"
        cells = driver, figure(median(peaks)), figure(median(burns)), f"{shares[-1]:.1%}"
        print(f"| {' | '.join(cells)} | {LEAST_SHARE:.0%} or more |", flush=True)
    return 0 if min(shares) >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
