"""What reading the sensors once a second costs, processes included, beside top and btop.

    uv run benchmarks/monitor.py [--seconds 30]

The GPUs are a made-up /sys and a stand-in NVML, so their drivers' own time is missing. /proc is real.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
from dashboard import Program, report
from msgspec.structs import replace

from cltop.model import Device
from cltop.sensors.owners import Owners
from cltop.sensors.sampling import Sensors

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from sensors.conftest import Machine  # noqa: E402
from sensors.test_sysfs_gpus import AMD_FILES  # noqa: E402

SLEEPERS = 400  # about as many processes as a desktop has
WARM_UP_SECONDS = 5


def cost(devices: list[Device], root: Path, seconds: int) -> float:
    """Percent of one core, with NVML's child."""
    owners = Owners()
    with closing(Sensors(devices, root)) as sensors:

        def cpu_seconds_after(seconds: int) -> float:
            for _ in range(seconds):
                readings = owners.add_to(sensors.read(True))
                time.sleep(1)
            assert all(reading.memory_used for reading in readings.values()), readings
            children = [child for child in psutil.Process().children() if child.name() != "sleep"]
            return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)

        before = cpu_seconds_after(WARM_UP_SECONDS)
        return 100 * (cpu_seconds_after(seconds) - before) / seconds


def eight_gpus(root: Path, driver: str) -> list[Device]:
    machine = Machine(root)
    (root / "proc").symlink_to("/proc")
    addresses = [f"0000:1{card}:00.0" for card in range(8)]
    for card, address in enumerate(addresses):
        machine.gpu(driver, AMD_FILES, address=address, card=card)
    return [replace(machine.device(address), id=address) for address in addresses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30)
    seconds = parser.parse_args().seconds
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        library = ["-o", folder / "libnvidia-ml.so.1", TESTS / "sensors/stand_in_nvml.c"]
        subprocess.run(["cc", "-shared", "-fPIC", *library], check=True)
        os.environ.update(LD_LIBRARY_PATH=str(folder), NVML_STARTS=os.devnull, XDG_CONFIG_HOME=str(folder))
        for _ in range(SLEEPERS):
            stack.callback(stack.enter_context(subprocess.Popen(["sleep", "3600"])).kill)
        processor = Machine(folder / "cpu").device(None, kind="CPU")
        met = [report("The processor, of one core", cost([processor], Path("/"), seconds), "%", 1)]
        for driver in ("amdgpu", "nvidia"):
            share = cost(eight_gpus(folder / driver, driver), folder / driver, seconds)
            met.append(report(f"Eight GPUs under {driver}", share, "%", 2))
        for command in (["top", "-d", "1"], ["btop", "--utf-force"]):
            if shutil.which(command[0]):
                with closing(Program(command)) as peer:
                    peer.rest(WARM_UP_SECONDS)
                    before = peer.cpu_seconds()
                    peer.rest(seconds)
                    report(
                        f"{command[0]}, drawing included", 100 * (peer.cpu_seconds() - before) / seconds, "%"
                    )
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
