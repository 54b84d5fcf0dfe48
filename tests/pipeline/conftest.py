import os
import threading

import pytest

from cltop.bench.families.pipeline import run
from cltop.bench.families.pipeline.protocol import Plan
from cltop.bench.options import Options
from cltop.probe.machine import probe_machine


@pytest.fixture
def in_children(monkeypatch, tmp_path):
    """Call with Python source, which every child then runs first."""

    def install(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return install


@pytest.fixture
def small_photo(monkeypatch):
    """Skips the trial of the device under test."""

    def use(width=192, height=128, images=False):
        plan = Plan(width=width, height=height, images=images, launch_pixels=5000)
        monkeypatch.setattr(run, "ask_plan", lambda *_: plan)

    return use


@pytest.fixture
def develop():
    """Runs the pipeline on a device of this machine, and gives its rows by name."""

    def rows(memory_limit=None, device=0):
        snapshot = probe_machine(thorough=False)
        options = Options(("pipeline",), quick=True, memory_limit=memory_limit)
        found = run.run_pipeline(snapshot, snapshot.devices[device], options, threading.Event())
        return {row.variant: row for row in found}

    return rows
