"""The loader's view, and systems and sandboxes, on made-up machines."""

import pytest
from msgspec.structs import replace

from cltop.model import Driver, Loader


def test_the_bundled_driver_does_not_count(machine):
    machine.driver("libpocl-bundled.so", "Portable Computing Language", machine.cpu(), bundled=True)
    assert machine.problems() == {"no-driver": "error"}


def test_no_loader(working):
    working.loader = Loader(status="unloadable", reason="libOpenCL.so.1: cannot open shared object file")
    assert working.problems() == {"loader-missing": "error"}
    assert working.findings()["loader-missing"].fix == "sudo apt install ocl-icd-libopencl1"


def test_a_device_that_only_cltop_sees(working):
    working.loader = working.snapshot().loader
    working.driver("libother.so", "Other", working.device())
    assert working.problems() == {"loader-hides-device": "warning"}
    working.loader = Loader()
    assert working.problems() == {"loader-hides-device": "error"}


def test_a_device_that_only_applications_see(machine):
    machine.driver("libempty.so")
    machine.driver("", "Other", machine.device())
    machine.drivers[-1] = Driver(status="ok")
    machine.platforms[-1] = replace(machine.platforms[-1], driver=Driver().file)
    assert machine.problems() == {} and "loader-adds-device" in machine.findings()


def test_a_driver_registered_twice(working):
    working.driver("libpocl.so.2", "Portable Computing Language", working.cpu())
    assert working.problems() == {"platform-duplicate": "warning"}
    fix = working.findings()["platform-duplicate"].fix
    assert "driver1.icd.off" in fix and "driver0" not in fix


@pytest.mark.parametrize(
    ("fault", "code", "problems"),
    [
        ("architecture", "icd-wrong-architecture", 0),
        ("library-missing", "icd-library-missing", 1),
        ("dependency-missing", "icd-dependency-missing", 1),
        ("forbidden", "icd-unreadable", 1),
        ("", "icd-library-unloadable", 1),
    ],
)
def test_a_drivers_fault_names_the_cause(working, fault, code, problems):
    working.driver("x.so", status="unloadable", reason="its own words", fault=fault)
    assert "its own words" in working.findings()[code].evidence
    assert len(working.problems()) == problems


def test_conda_until_it_is_linked_to_the_system(working):
    working.env["CONDA_PREFIX"] = "/opt/conda"
    assert working.problems() == {}
    working.write("/opt/conda/lib/libOpenCL.so.1")
    assert working.problems() == {"conda-loader": "warning"}
    working.write("/opt/conda/conda-meta/ocl-icd-system-1.0.0-1.json")
    assert working.problems() == {}


def test_flatpak(working):
    working.write("/home/me/.local/share/flatpak/app/org.darktable.Darktable/current")
    assert "--command=darktable-cltest" in working.findings()["flatpak-darktable"].fix
    working.write("/.flatpak-info")
    assert working.problems() == {"flatpak-inside": "warning"}


def test_wsl2_until_it_has_a_gpu(working):
    working.write("/dev/dxg")
    assert working.problems() == {"wsl2": "warning"}
    working.driver("libigdrcl.so", "Intel(R) OpenCL Graphics", working.device())
    assert working.problems() == {}


def test_termux(machine):
    machine.env["PREFIX"] = "/data/data/com.termux/files/usr"
    machine.write("/vendor/lib64/libOpenCL.so")
    machine.drivers = [Driver(status="unloadable", reason="not found")]
    machine.loader = Loader(status="unloadable", reason="not found")
    assert set(machine.problems()) == {"loader-missing", "termux-vendor-driver", "no-platform"}
    assert machine.findings()["loader-missing"].fix == "pkg install ocl-icd"


def test_macos(working):
    working.system = "darwin"
    assert "ocl_icd_wrapper_apple" in working.findings()["macos-apple-only"].fix
