"""Windows, macOS and Android, on made-up machines."""

import re

import pytest

from cltop.doctor.shell import powershell_quote
from cltop.model import Driver, Loader
from cltop.system.registry import Adapter, Registration

LINUX_TALK = re.compile(r"PCI|apt |sudo|\.icd|/etc/|PoCL|export |unset ")
NVIDIA = 0x10DE


def spoken(machine):
    return " ".join(f"{f.message} {f.fix} {f.evidence}" for f in machine.findings().values())


@pytest.fixture
def windows(machine):
    machine.system = "win32"
    yield machine
    assert not LINUX_TALK.search(spoken(machine))


def register(machine, library, *platform, **driver):
    machine.driver(library, *platform, **driver)
    machine.drivers[-1] = Driver(
        library=library, status=driver.get("status", "ok"), fault=driver.get("fault", "")
    )
    machine.registrations.append(Registration(library, True))


@pytest.mark.parametrize("loader", [Loader(), Loader(status="unloadable", reason="not found")])
def test_windows_without_a_driver(windows, loader):
    windows.loader = loader
    assert windows.problems()["windows-no-driver"] == "error"
    assert "nvidia.com" in next(iter(windows.findings().values())).fix


@pytest.mark.parametrize(
    ("service", "library", "words"),
    [
        ("BasicDisplay", "", "basic display"),
        ("nvlddmkm", "", "registers no"),
        ("nvlddmkm", "n.dll", "no device"),
    ],
)
def test_an_adapter_without_opencl(windows, service, library, words):
    register(windows, "intelocl64.dll", "Intel(R) OpenCL", windows.cpu())
    windows.adapters += [Adapter("Some GPU", NVIDIA, service, library), Adapter("Remote", 0, "rdp", "")]
    assert windows.problems() == {"windows-adapter-no-opencl": "error"}
    assert words in windows.findings()["windows-adapter-no-opencl"].message
    register(windows, "n.dll", "NVIDIA CUDA", windows.device(CL_DEVICE_VENDOR_ID=NVIDIA))
    assert windows.problems() == {}


def test_the_compatibility_pack_does_not_stand_in_for_a_driver(windows):
    windows.adapters.append(Adapter("Some GPU", NVIDIA, "nvlddmkm", ""))
    layered = windows.device(CL_DEVICE_VENDOR_ID=NVIDIA, CL_DEVICE_VERSION="OpenCL 1.2 D3D12 Implementation")
    register(windows, "on12.dll", "OpenCLOn12", layered, CL_PLATFORM_VENDOR="Microsoft")
    assert windows.problems() == {
        "windows-adapter-no-opencl": "error",
        "windows-compatibility-pack": "warning",
    }
    assert [windows.verdict(app).usable for app in ("darktable", "hashcat")] == [False, False]
    register(windows, "n.dll", "NVIDIA CUDA", windows.device(CL_DEVICE_VENDOR_ID=NVIDIA))
    assert windows.problems() == {} and "Remove-AppxPackage" in spoken(windows)


def test_stale_and_disabled_entries_get_powershell(windows):
    register(windows, r"C:\it's gone.dll", status="unloadable", fault="library-missing")
    windows.registrations.append(Registration(r"C:\off.dll", False))
    found = windows.findings()
    assert found["icd-library-missing"].fix.endswith(r"-Name 'C:\it''s gone.dll'")
    assert r"-Name 'C:\off.dll' -Value 0" in found["windows-driver-disabled"].fix


def test_powershells_curly_quotes_end_no_string():
    assert powershell_quote("a’; b\n") == "'a’’; b\\n'"


@pytest.mark.parametrize(("system", "words"), [("darwin", "part of macOS"), ("android", "pkg install clvk")])
def test_no_device_on_a_mac_or_a_phone(machine, system, words):
    machine.system, machine.drivers = system, [Driver(status="ok")]
    first = next(iter(machine.findings().values()))
    assert words in first.fix and not LINUX_TALK.search(f"{first.fix} {first.evidence}")


def test_a_glibc_driver_on_musl(working):
    reason = "Error relocating /usr/lib/libigdrcl.so: __memcpy_chk: symbol not found"
    working.driver("libigdrcl.so", status="unloadable", reason=reason)
    assert "glibc" in next(iter(working.findings().values())).fix
