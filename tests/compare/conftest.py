from itertools import count

import pytest
from msgspec.structs import replace

from cltop.formats.snapshot_json import dumps
from cltop.store.history import history_folder


@pytest.fixture
def saved(tmp_path):
    """Writes a snapshot to a file, and returns its path."""
    numbers = count()

    def save(snapshot):
        path = tmp_path / f"side-{next(numbers)}.json"
        path.write_text(dumps(snapshot))
        return path

    return save


@pytest.fixture
def past_run():
    """Adds a run to the history, each a day after the last, and returns its path."""
    days = count(1)

    def add(snapshot):
        day = next(days)
        history_folder().mkdir(parents=True, exist_ok=True)
        path = history_folder() / f"202401{day:02}-120000-abcdef.json"
        path.write_text(dumps(replace(snapshot, created=f"2024-01-{day:02}T12:00:00")))
        return path

    return add


@pytest.fixture
def no_driver(monkeypatch, tmp_path):
    (tmp_path / "stale.icd").write_text("libnowhere.so\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "stale.icd"))
