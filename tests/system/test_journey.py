"""What a user does first, on whatever driver this system has. Every system's check runs it."""

import json
import os
import subprocess
import sys

import pytest

from cltop.opencl.naming import known_name
from cltop.probe.machine import probe_machine
from support.drivers import require

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def device():
    devices = probe_machine(thorough=False).devices
    require(devices or os.environ.get("CLTOP_TEST_DEVICE"), "an OpenCL driver")
    return devices[0]


@pytest.fixture
def ask(cltop, device):
    def run(*arguments):
        snapshot = json.loads(cltop(*arguments, "-d", device.id, "--json").stdout)
        (answer,) = (each for p in snapshot["platforms"] for each in p["devices"] if each["id"] == device.id)
        assert answer["properties"]["CL_DEVICE_NAME"].strip() == device.name
        return answer

    return run


def measure(ask, *options):
    """A busy host can spoil a row's timing, so a failed test runs once more. A wrong one does not."""
    rows = ask("bench", "--quick", *options)["results"]
    if again := {row["test"] for row in rows if row["status"] == "failed"}:
        rows = [row for row in rows if row["status"] != "failed"]
        rows += ask("bench", "--quick", *(f"--test={test}" for test in again))["results"]
    assert [row for row in rows if row["status"] not in ("ok", "unsupported")] == []
    return {row["test"] for row in rows if row["status"] == "ok"}


def test_a_short_set_is_verified_and_saved(ask, cltop, device):
    tests = {"fp32", "int32", "global-bandwidth", "transfer", "latency"}
    assert measure(ask, *(f"--test={test}" for test in tests)) == tests
    first_run = json.loads(cltop("history", "--json").stdout)["runs"][-1]
    assert [(each["name"], set(each["tests"])) for each in first_run["devices"]] == [(device.name, tests)]


def test_every_benchmark_is_verified(ask):
    assert measure(ask) >= {"fp32", "int8", "local-bandwidth"}


def test_the_pipeline_is_verified(ask):
    assert measure(ask, "--test=pipeline") == {"pipeline"}


def test_the_doctors_checks_pass(ask):
    checks = ask("doctor")["checks"]
    assert len(checks) > 3 and {check["status"] for check in checks} == {"ok"}


def test_the_monitor_reads_memory(cltop, device):
    reading = json.loads(cltop("monitor", "-d", device.id, "--count=1", "--format=jsonl").stdout)
    assert reading["memory_used"] > 0 or not device.is_cpu


@pytest.mark.parametrize("command", ["bench --quick --test=latency", "info"])
def test_redirected_output_is_whole(device, tmp_path, command):
    with (tmp_path / "out.txt").open("wb") as file:
        subprocess.run(
            [sys.executable, "-m", "cltop", *command.split(), "-d", device.id], stdout=file, check=True
        )
    name = device.name if command == "info" else known_name(device)
    assert name in (tmp_path / "out.txt").read_text(encoding="utf-8")
