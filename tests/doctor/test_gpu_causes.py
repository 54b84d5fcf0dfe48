"""Why a GPU on the bus is missing, on made-up machines."""

import errno
import os

import pytest

from cltop.system.host import Host


def test_a_machine_whose_gpu_is_offered_is_healthy(working):
    working.gpu("NVIDIA", "nvidia")
    working.driver("libnvidia-opencl.so.1", "NVIDIA CUDA", working.device(bus=1))
    working.driver("libMesaOpenCL.so.1", "Clover")
    assert working.problems() == {}


@pytest.mark.parametrize(
    ("vendor", "driver", "model"),
    [("ASPEED", "ast", 0x2000), ("virtio", "virtio-pci", 0x1050), ("AMD", "radeon", 0x515E)],
)
def test_a_console_or_virtual_adapter_is_no_gpu(working, vendor, driver, model):
    working.gpu(vendor, driver, model)
    assert working.problems() == {}


def test_a_device_without_an_address_stands_for_its_vendors_gpu_only(working):
    working.gpu("AMD", "amdgpu")
    working.gpu("Intel", "i915", bus=2)
    working.driver("libRusticlOpenCL.so.1", "rusticl", working.device(CL_DEVICE_VENDOR_ID=0x1002))
    assert working.problems() == {"gpu-without-platform": "warning"}
    assert "Intel GPU at 0000:02:00.0" in working.findings()["gpu-without-platform"].message


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ('ID=linuxmint\nID_LIKE="ubuntu debian"', "sudo apt install intel-opencl-icd"),
        ("ID=nobara\nID_LIKE=fedora", "sudo dnf install intel-opencl"),
        ("ID=manjaro\nID_LIKE=arch", "sudo pacman -S intel-compute-runtime"),
        ('ID="opensuse-tumbleweed"\nID_LIKE="opensuse suse"', "sudo zypper install intel-opencl"),
        ("ID=alpine", "doas apk add mesa-rusticl"),
        ("ID=gentoo", "# Install rusticl, the OpenCL driver of Mesa 23.1 or later."),
    ],
)
def test_the_fix_suits_the_distribution(working, release, command):
    working.write("/etc/os-release", release)
    working.gpu("Intel", "i915", 0x46A6)
    finding = working.findings()["gpu-without-platform"]
    assert finding.severity == "error"
    assert command in finding.fix.splitlines()


@pytest.mark.parametrize(
    ("vendor", "driver", "model", "expected"),
    [
        ("NVIDIA", "vfio-pci", 0x2504, {}),
        ("NVIDIA", "", 0x2504, {"gpu-no-kernel-driver": "error"}),
        ("AMD", "amdgpu", 0x67DF, {"amd-polaris": "error"}),
        ("AMD", "amdgpu", 0x687F, {"gpu-without-platform": "error"}),
        ("Intel", "i915", 0x5917, {"intel-legacy-gpu": "error"}),
        ("Intel", "i915", 0x8A52, {"intel-legacy-gpu": "error"}),
        ("Intel", "i915", 0x9A49, {"gpu-without-platform": "error"}),
        ("Intel", "i915", 0x0416, {"gpu-too-old": "warning"}),
    ],
)
def test_the_model_and_kernel_driver_name_the_cause(working, vendor, driver, model, expected):
    working.gpu(vendor, driver, model)
    assert working.problems() == expected


def test_polaris_gets_the_switch_only_if_it_works(working):
    working.gpu("AMD", "amdgpu", 0x67DF)
    working.driver("libamdocl64.so", "AMD Accelerated Parallel Processing")
    assert "RUSTICL_ENABLE=radeonsi" in working.findings()["amd-polaris"].fix
    working.answers("libamdocl64.so", working.device(bus=1), ROC_ENABLE_PRE_VEGA="1")
    assert working.findings()["amd-polaris"].fix.startswith("export ROC_ENABLE_PRE_VEGA=1\n")


@pytest.mark.parametrize(
    ("kernel", "code"), [("6.10.2", "intel-runtime-too-old"), ("6.7.9", "intel-legacy-gpu")]
)
def test_an_old_intel_runtime_on_a_new_kernel(working, kernel, code):
    working.write("/proc/sys/kernel/osrelease", kernel)
    working.gpu("Intel", "i915", 0x3E9B)
    working.driver("libigdrcl.so")
    working.answers("libigdrcl.so", working.device(bus=1), NEOReadDebugKeys="1", OverrideGpuAddressSpace="48")
    assert working.problems() == {code: "error"}


def test_rusticl_keeps_the_drivers_that_were_enabled(working):
    working.env["RUSTICL_ENABLE"] = "llvmpipe"
    working.gpu("AMD", "amdgpu")
    working.driver("libRusticlOpenCL.so.1", "rusticl", working.cpu())
    assert working.problems() == {"gpu-without-platform": "error"}
    working.answers("libRusticlOpenCL.so.1", working.device(bus=1), RUSTICL_ENABLE="llvmpipe,radeonsi")
    assert working.problems() == {"rusticl-not-enabled": "error"}
    assert "export RUSTICL_ENABLE=llvmpipe,radeonsi" in working.findings()["rusticl-not-enabled"].fix


def test_rusticl_for_a_gpu_off_the_pci_bus(working):
    working.board("panthor")
    working.driver("libRusticlOpenCL.so.1", "rusticl")
    working.answers("libRusticlOpenCL.so.1", working.device(), RUSTICL_ENABLE="panfrost")
    assert working.problems() == {"rusticl-not-enabled": "error"}


@pytest.fixture
def rocm(working):
    working.gpu("AMD", "amdgpu")
    working.driver("libamdocl64.so", "AMD Accelerated Parallel Processing")
    return working


def test_a_closed_node_names_the_group_to_join(rocm):
    rocm.write("/dev/kfd", "EACCES").chmod(0o660)
    rocm.write("/etc/group", f"render:x:{os.getgid()}:\n")
    assert rocm.problems() == {"device-node-permission": "error"}
    assert rocm.findings()["device-node-permission"].fix.startswith('sudo usermod -aG render "$USER"\n')
    rocm.write("/.dockerenv")
    assert f"--device /dev/kfd --group-add {os.getgid()}" in rocm.findings()["device-node-permission"].fix


def test_nobody_is_told_to_join_root(rocm):
    rocm.write("/dev/kfd", "EACCES").chmod(0o660)
    rocm.write("/etc/group", f"root:x:{os.getgid()}:\n")
    assert "usermod" not in rocm.findings()["device-node-permission"].fix


def test_a_container_without_the_nodes(rocm):
    (rocm.root / "dev/kfd").unlink()
    assert rocm.problems() == {"device-node-missing": "error"}
    rocm.write("/run/.containerenv")
    assert rocm.problems() == {"container-no-device": "warning"}
    assert "--device /dev/kfd --device /dev/dri" in rocm.findings()["container-no-device"].fix


def test_a_node_is_really_opened(tmp_path):
    (tmp_path / "open").touch()
    (tmp_path / "closed").symlink_to("/proc/sys/kernel/osrelease")  # not even root may write it
    assert Host(tmp_path).open_error("/open") is None
    assert Host(tmp_path).open_error("/closed").errno in (errno.EACCES, errno.EROFS)


@pytest.fixture
def nvidia(working):
    working.gpu("NVIDIA", "nvidia")
    working.write("/dev/nvidiactl")
    working.write("/dev/nvidia-uvm")
    working.write(
        "/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu"
    )
    working.link("/usr/lib64/libnvidia-opencl.so.1", "/usr/lib64/libnvidia-opencl.so.550.54.14")
    return working


def test_nvidia_half_upgraded(nvidia):
    nvidia.driver("libnvidia-opencl.so.1")
    assert nvidia.problems() == {"gpu-without-platform": "error"}
    nvidia.write(
        "/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  535.86"
    )
    assert nvidia.problems() == {"nvidia-version-mismatch": "error"}
    assert nvidia.findings()["nvidia-version-mismatch"].evidence == (
        "Kernel module: 535.86",
        "Libraries: 550.54.14",
    )


def test_nvidia_uvm_broken(nvidia):
    nvidia.driver("libnvidia-opencl.so.1")
    nvidia.write("/dev/nvidia-uvm", "EIO")
    assert nvidia.problems() == {"nvidia-uvm-broken": "error"}


def test_nvidia_container_without_an_icd_file(nvidia):
    nvidia.write("/.dockerenv")
    nvidia.answers("/usr/lib64/libnvidia-opencl.so.1", nvidia.device(bus=1))
    assert nvidia.problems() == {"library-unregistered": "error"}
    assert nvidia.findings()["library-unregistered"].fix.endswith("/etc/OpenCL/vendors/nvidia.icd")


def test_a_chosen_driver_explains_a_missing_gpu(nvidia):
    nvidia.write("/etc/OpenCL/vendors/nvidia.icd")
    nvidia.env["OCL_ICD_VENDORS"] = nvidia.drivers[0].icd
    assert nvidia.problems() == {}
    assert nvidia.findings()["drivers-hidden"].fix == "unset OCL_ICD_VENDORS"
