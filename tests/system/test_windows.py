"""Drivers and adapters in the registry. These tests write to it, so they run under Wine alone."""

import json
import shutil
import struct
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from cltop.probe import drivers
from cltop.probe.machine import probe_machine
from cltop.system import registry
from cltop.system.registry import Adapter, Registration
from support.dashboard import dashboard
from support.drivers import UNDER_WINE

under_wine = pytest.mark.skipif(not UNDER_WINE, reason="scripts/check-windows runs it")
CRASHING = Path(__file__).with_name("crashing_driver.dll")  # built by scripts/check-windows


@pytest.fixture
def write():
    """Sets values under a key of HKEY_LOCAL_MACHINE, for the length of the test. None removes one."""
    import winreg

    types = {str: winreg.REG_SZ, int: winreg.REG_DWORD, list: winreg.REG_MULTI_SZ}
    with ExitStack() as undo:

        def set_values(path, values):
            key = undo.enter_context(winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, path))
            for name, value in values.items():
                try:
                    before, kind = winreg.QueryValueEx(key, str(name))
                    undo.callback(winreg.SetValueEx, key, str(name), 0, kind, before)
                except FileNotFoundError:
                    undo.callback(winreg.DeleteValue, key, str(name))
                if value is None:
                    winreg.DeleteValue(key, name)
                else:
                    winreg.SetValueEx(key, str(name), 0, types[type(value)], value)

        yield set_values


def test_each_dll_counts_once():
    names = [r"C:\Store\amdocl64.dll", "", r"c:\store\AMDOCL64.DLL", "amdocl64.dll", r"C:\Other\amdocl64.dll"]
    assert [driver.library for driver in drivers._windows_drivers(names)] == [names[0], names[-1]]


@under_wine
def test_a_crashing_driver_costs_no_other_its_figures(write, cltop):
    write(registry.VENDORS_KEY, {CRASHING: 0})
    snapshot = json.loads(cltop("bench", "--quick", "--test=latency", "--json").stdout)
    (crashed,) = (driver for driver in snapshot["drivers"] if driver["status"] != "ok")
    assert (crashed["library"], crashed["status"]) == (str(CRASHING), "crashed")
    assert "access violation" in crashed["reason"]
    assert {row["status"] for row in snapshot["platforms"][0]["devices"][0]["results"]} == {"ok"}


@under_wine
def test_each_fault_of_a_registered_library_is_named(write, tmp_path):
    image = CRASHING.read_bytes()
    machine = struct.unpack_from("<I", image, 0x3C)[0] + 4
    (tmp_path / "narrow.dll").write_bytes(image[:machine] + b"\x4c\x01" + image[machine + 2 :])
    needy = (
        Path(sys.base_prefix, "python311.dll").read_bytes().replace(b"VCRUNTIME140.dll", b"NOTANYWHERE1.dll")
    )
    (tmp_path / "needy.dll").write_bytes(needy)
    shutil.copy(CRASHING, tmp_path / "disabled.dll")
    libraries = {tmp_path / name: 0 for name in ("gone.dll", "narrow.dll", "needy.dll")}
    write(registry.VENDORS_KEY, libraries | {"kernel32.dll": 0, tmp_path / "disabled.dll": 1})
    snapshot = probe_machine(thorough=False)
    assert {Path(driver.library).stem: driver.fault for driver in snapshot.drivers if driver.broken} == {
        "gone": "library-missing",
        "narrow": "architecture",
        "needy": "dependency-missing",
        "kernel32": "not-a-driver",
    }
    assert len(snapshot.devices) == 1
    assert Registration(str(tmp_path / "disabled.dll"), enabled=False) in registry.registrations()


@under_wine
def test_an_adapter_names_its_driver(write):
    hardware, display = r"PCI\VEN_10DE&DEV_2503", f"{{{registry.DISPLAY_CLASS}}}"
    device = {
        "ClassGUID": display,
        "HardwareID": [hardware],
        "Service": "nvlddmkm",
        "Driver": rf"{display}\0077",
    }
    write(rf"SYSTEM\CurrentControlSet\Enum\{hardware}\1", device)
    library = r"C:\Store\nvopencl64.dll"
    write(
        rf"{registry.CLASSES_KEY}\{display}\0077", {"DriverDesc": "RTX 3060", "OpenCLDriverName": [library]}
    )
    write(rf"{registry.CLASSES_KEY}\{display}\0078", {"DriverDesc": "Sold", "OpenCLDriverName": "old.dll"})
    assert Adapter("RTX 3060", 0x10DE, "nvlddmkm", library) in registry.adapters()
    assert [driver.library for driver in drivers.find_drivers()][:-1] == [library]


@under_wine
async def test_with_no_driver_the_first_screen_says_how_to_get_one(write):
    write(registry.VENDORS_KEY, {each.library: None for each in registry.registrations()})
    async with dashboard(size=(160, 50)) as ui:
        await ui.until(lambda: ui.state.snapshot.findings)
        assert not ui.state.snapshot.devices
        assert "Install the graphics driver" in ui.screen and "sudo" not in ui.screen
