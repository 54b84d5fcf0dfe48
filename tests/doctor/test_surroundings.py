"""Causes outside the driver, on made-up machines: variables, accounts, limits, boards and releases."""

import pytest
from msgspec.structs import replace

from cltop.doctor.rules.variables import set_variables
from cltop.model import Check
from cltop.system.host import Host


@pytest.mark.parametrize(
    ("vendor", "kernel_driver", "library", "variable"),
    [
        ("NVIDIA", "nvidia", "libnvidia-opencl.so.1", "CUDA_VISIBLE_DEVICES"),
        ("AMD", "amdgpu", "libamdocl64.so", "ROCR_VISIBLE_DEVICES"),
        ("Intel", "i915", "libigdrcl.so", "ZE_AFFINITY_MASK"),
    ],
)
def test_a_variable_is_blamed_only_if_the_gpu_returns_without_it(
    working, vendor, kernel_driver, library, variable
):
    working.gpu(vendor, kernel_driver)
    working.write("/dev/nvidia-uvm")
    working.driver(library)
    working.env |= {variable: "", "POCL_DEVICES": "cpu"}
    assert any(variable in line for line in working.findings()["gpu-without-platform"].evidence)
    both = dict.fromkeys(set_variables(working.host()))
    for unset in (both, {variable: None}):
        working.answers(library, working.device(bus=1), **unset)
    assert working.problems() == {"variable-hides-device": "error"}
    assert working.findings()["variable-hides-device"].fix.startswith(f"unset {variable}\n")


def test_a_variable_that_renames_is_noted(working):
    working.env["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0"
    assert working.problems() == {} and "10.3.0" in working.findings()["variables-set"].evidence[0]


@pytest.mark.parametrize(("before", "after"), [("1", "radeonsi"), ("true,iris:0,1", "iris:0,1,radeonsi")])
def test_what_rusticl_ignores_is_dropped_from_the_fix(machine, before, after):
    machine.env["RUSTICL_ENABLE"] = before
    machine.gpu("AMD", "amdgpu")
    machine.driver("libRusticlOpenCL.so.1", "rusticl")
    machine.answers("libRusticlOpenCL.so.1", machine.device(bus=1), RUSTICL_ENABLE=after)
    cause, symptom = machine.findings().values()
    assert cause.fix.startswith(f"export RUSTICL_ENABLE={after}\n") and "service" in cause.fix
    assert (symptom.code, symptom.fix) == ("no-device", "")


@pytest.mark.parametrize("on_the_bus", [True, False])
def test_a_drivers_words_name_the_cause(machine, on_the_bus):
    if on_the_bus:
        machine.gpu("Intel", "xe", 0xE20B)
    machine.driver("libigdrcl.so", log="WARNING: Small BAR detected for device 0000:01:00.0")
    cause, *others = machine.findings().values()
    assert "Resizable BAR" in cause.fix and "Small BAR" in cause.evidence[0]
    assert not any("update" in other.fix.lower() or "pocl" in other.fix for other in others)


def test_a_drivers_unknown_words_are_evidence(working):
    working.gpu("Intel", "xe", 0xE20B)
    working.driver("libigdrcl.so", log="the moon is full")
    assert working.findings()["gpu-without-platform"].evidence[1].endswith("says: the moon is full")


def test_a_real_procfs_file_is_read():
    host = Host.here()
    assert host.system != "linux" or host.kernel[0].isdigit()


@pytest.fixture
def render(working):
    """A GPU whose node only the group `render` may open."""
    working.gpu("Intel", "i915")
    node = working.write("/dev/dri/renderD128")
    node.chmod(0o660)
    working.gid = node.stat().st_gid
    working.write("/etc/group", f"render:x:{working.gid}:me\n")
    return working


def test_a_services_account_outside_the_group(render):
    render.driver("libigdrcl.so", "Intel", render.device(bus=1))
    render.write("/etc/passwd", "jellyfin:x:990:99990::/:/bin/false\n")
    assert render.problems() == {"service-account": "warning"}
    assert render.findings()["service-account"].fix.startswith("sudo usermod -aG render jellyfin\n")
    render.write(
        "/etc/systemd/system/jellyfin.service.d/gpu.conf", "[Service]\nSupplementaryGroups=video render\n"
    )
    assert render.problems() == {}


def test_a_service_lacks_the_shells_variable(working):
    working.env["RUSTICL_ENABLE"] = "iris"
    working.write("/etc/passwd", "boinc:x:990:99990::/:/bin/false\n")
    assert "systemctl edit boinc-client" in working.findings()["service-variable"].fix
    working.write(
        "/etc/systemd/system/boinc-client.service.d/override.conf", "Environment=RUSTICL_ENABLE=iris"
    )
    assert "service-variable" not in working.findings()


def test_a_login_from_before_the_group_was_joined(render):
    render.write("/dev/dri/renderD128", "EACCES")
    render.env["USER"] = "me"
    render.write("/proc/self/status", "Uid:\t1000\nGroups:\t99990\n")
    assert render.problems() == {"login-predates-change": "error"}
    assert "usermod" not in render.findings()["login-predates-change"].fix


def test_a_sandboxs_refusal_is_no_matter_of_groups(render):
    render.write("/dev/dri/renderD128", "EPERM")
    assert "DeviceAllow" in render.findings()["device-node-permission"].fix


def test_a_login_from_before_a_variable_was_saved(working):
    working.write("/etc/environment", "RUSTICL_ENABLE=iris\n")
    assert working.problems() == {}
    working.gpu("Intel", "i915")
    assert working.problems()["login-predates-change"] == "warning"
    working.env["RUSTICL_ENABLE"] = "iris"
    assert "login-predates-change" not in working.findings()


def test_a_limit_is_blamed_only_where_a_driver_fails(working):
    working.write("/proc/self/limits", "Max address space         2147483648           unlimited   bytes\n")
    assert working.problems() == {}
    working.driver("libnvidia-opencl.so.1", status="crashed")
    assert "ulimit -S -v" in working.findings()["process-limit"].fix
    assert working.findings()["driver-crashed"].fix == ""


def test_a_failed_build_is_the_folders_fault_only_if_the_folder_has_one(machine):
    device = replace(machine.cpu(), checks=(Check(name="builds", status="failed"),))
    machine.driver("libpocl.so.2", "PoCL", device)
    assert "Update the driver" in machine.findings()["build-failed"].fix
    machine.write("/home/me/.cache", "a file in the folder's place")
    cause, symptom, _ = machine.findings().values()
    assert "/home/me/.cache/pocl" in cause.message and (symptom.code, symptom.fix) == ("build-failed", "")


def test_a_mali_board_from_a_bare_container_to_an_unregistered_library(machine):
    library = "/usr/lib/aarch64-linux-gnu/libmali.so.1"
    machine.write("/sys/class/misc/mali0/dev")
    machine.write("/.dockerenv")
    assert "--device /dev/mali0" in machine.findings()["container-no-device"].fix
    machine.write("/dev/mali0", "EACCES")
    assert next(iter(machine.findings())) == "device-node-permission"
    machine.write("/dev/mali0")
    assert "libmali" in machine.findings()["gpu-without-platform"].fix
    machine.write(library)
    machine.answers(library, machine.device(CL_DEVICE_VENDOR_ID=0xA8670000))
    cause, symptom = machine.findings().values()
    assert library in cause.fix and cause.fix.endswith("mali.icd") and symptom.fix == ""


@pytest.mark.parametrize(
    ("kernel_driver", "code", "words"),
    [
        ("v3d", "gpu-without-platform", "RUSTICL_ENABLE=v3d"),
        ("msm_dpu", "gpu-without-platform", "RUSTICL_ENABLE=freedreno"),
        ("lima", "gpu-too-old", "pocl-opencl-icd"),
    ],
)
def test_a_boards_kernel_driver_decides_the_fix(machine, kernel_driver, code, words):
    machine.board(kernel_driver)
    cause, _ = machine.findings().values()
    assert cause.code == code and words in cause.fix


@pytest.mark.parametrize(
    ("release", "gpu", "wanted", "unwanted"),
    [
        (
            "ID=debian\nVERSION_CODENAME=trixie",
            ("Intel", "i915", 0x46A6),
            "mesa-opencl-icd",
            "install intel-",
        ),
        ('ID=debian\nVERSION_ID="13"', ("Intel", "i915", 0x5917), "RUSTICL_ENABLE=iris", "install intel-"),
        ("ID=debian\nVERSION_CODENAME=bookworm", ("Intel", "i915", 0x5917), "intel-opencl-icd", "legacy"),
        ("ID=debian\nVERSION_CODENAME=bookworm", ("AMD", "amdgpu"), "-t bookworm-backports", "install rocm"),
        ("ID=debian\nVERSION_CODENAME=trixie", ("AMD", "amdgpu"), "install rocm-opencl-icd", "mesa"),
        ("ID=linuxmint\nID_LIKE='ubuntu debian'\nUBUNTU_CODENAME=jammy", ("AMD", "amdgpu"), "ROCm", "apt"),
        ("ID=nixos", ("AMD", "amdgpu"), "pkgs.rocmPackages.clr.icd", "install"),
        ("ID=opensuse-aeon\nID_LIKE=suse", ("Intel", "i915"), "transactional-update pkg install", "zypper"),
        ("ID=steamos\nID_LIKE=arch", ("AMD", "amdgpu"), "distrobox", "pacman"),
        ("ID=rocky\nID_LIKE='rhel centos fedora'", ("Intel", "i915"), "compute-runtime/releases", "dnf"),
    ],
)
def test_the_fix_exists_on_that_release(working, release, gpu, wanted, unwanted):
    working.write("/etc/os-release", release)
    working.gpu(*gpu)
    fix = next(iter(working.findings().values())).fix
    assert wanted in fix and unwanted not in fix


@pytest.mark.parametrize(
    ("release", "files", "command"),
    [
        ("ID=bazzite\nID_LIKE=fedora", {"/run/ostree-booted": ""}, "sudo rpm-ostree install pocl"),
        ("ID=debian", {"/proc/self/status": "Uid:\t0\t0", "/.dockerenv": ""}, "apt install pocl-opencl-icd"),
        ("ID=alpine", {}, "doas apk add mesa-rusticl"),
        ("", {"/proc/self/status": "Uid:\t0\t0"}, "# Install PoCL, from https://portablecl.org."),
    ],
)
def test_a_machine_without_gpu_or_driver_is_told_how_to_get_one(machine, release, files, command):
    for path, text in {"/etc/os-release": release, **files}.items():
        machine.write(path, text)
    assert command in machine.findings()["no-driver"].fix.splitlines()
