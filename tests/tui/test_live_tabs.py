"""The Doctor tab on this machine."""

import pytest

from support.dashboard import dashboard


@pytest.mark.slow
async def test_the_doctor_checks_devices_and_copies_a_fix(monkeypatch, tmp_path):
    (tmp_path / "stale.icd").write_text("/nowhere/libgone.so\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    async with dashboard(size=(160, 60)) as ui:
        await ui.press("4")
        await ui.until(lambda: ui.state.source.examination == "whole")
        assert ui.state.device.checks
        assert "libgone.so" in ui.screen and "darktable" in ui.screen and "hashcat" in ui.screen
        await ui.press("tab", "y")
        assert ui.app.clipboard == ui.state.snapshot.findings[0].fix != ""
