"""What to install, by distribution."""

import re

from cltop.doctor.shell import comment, quote, script
from cltop.system.host import Host

# Family: the commands that install a package, and that name the package which owns a file.
MANAGERS = {
    "debian": ("sudo apt install", "dpkg -S"),
    "fedora": ("sudo dnf install", "rpm -qf"),
    "arch": ("sudo pacman -S", "pacman -Qo"),
    "suse": ("sudo zypper install", "rpm -qf"),
    "alpine": ("doas apk add", "apk info --who-owns"),
    "termux": ("pkg install", "dpkg -S"),
}

# Need: what it is called anywhere, and its package where a family has one under a fixed name.
PACKAGES = {
    "loader": (
        "the OpenCL ICD loader, usually named ocl-icd",
        {
            "debian": "ocl-icd-libopencl1",
            "fedora": "ocl-icd",
            "arch": "ocl-icd",
            "suse": "libOpenCL1",
            "alpine": "opencl-icd-loader",
            "termux": "ocl-icd",
        },
    ),
    "linker": ("binutils", dict.fromkeys(MANAGERS, "binutils")),
    "pocl": ("PoCL", {"debian": "pocl-opencl-icd", "fedora": "pocl", "arch": "pocl", "suse": "pocl"}),
    "rusticl": (
        "rusticl, the OpenCL driver of Mesa",
        {
            "debian": "mesa-opencl-icd",
            "fedora": "mesa-libOpenCL",
            "arch": "opencl-mesa",
            "suse": "Mesa-libRusticlOpenCL",
            "alpine": "mesa-rusticl",
        },
    ),
    "AMD": (
        "the OpenCL runtime of AMD ROCm",
        {"debian": "rocm-opencl-icd", "fedora": "rocm-opencl", "arch": "rocm-opencl-runtime"},
    ),
    "Intel": (
        "the Intel compute runtime, from https://github.com/intel/compute-runtime/releases",
        {
            "debian": "intel-opencl-icd",
            "fedora": "intel-opencl",
            "arch": "intel-compute-runtime",
            "suse": "intel-opencl",
        },
    ),
    "NVIDIA": (
        "the NVIDIA driver with its compute libraries, in the version of the kernel module",
        {"debian": "nvidia-opencl-icd", "fedora": "xorg-x11-drv-nvidia-cuda", "arch": "opencl-nvidia"},
    ),
}
# Where a need takes more than a package of its family.
_SPECIAL = {
    ("ubuntu", "NVIDIA"): "sudo ubuntu-drivers install",
}
_REPOSITORIES = {
    ("debian", "AMD"): "Debian from version 13 on",
    ("debian", "NVIDIA"): "non-free",
    ("fedora", "NVIDIA"): "RPM Fusion",
}


def install(host: Host, need: str) -> str:
    description, packages = PACKAGES[need]
    for name in _lineage(host):
        if special := _SPECIAL.get((name, need)):
            return special
        if name in packages:
            repository = _REPOSITORIES.get((name, need))
            source = comment(f"This package is in {repository}.") if repository else ""
            return script(source, f"{MANAGERS[name][0]} {packages[name]}")
    return comment(f"Install {description}.")


def find_owner(host: Host, path: str) -> str:
    """The command that names a file's package; empty on an unknown distribution."""
    return next((f"{MANAGERS[name][1]} {quote(path)}" for name in _lineage(host) if name in MANAGERS), "")


def _lineage(host: Host) -> list[str]:
    """This distribution's name, then those it derives from."""
    if host.is_termux:
        return ["termux"]
    release = host.value("/etc/os-release") or host.value("/usr/lib/os-release")
    fields = dict(re.findall(r"^(ID|ID_LIKE)=[\"']?([^\"'\n]*)", release, re.MULTILINE))
    return f"{fields.get('ID', '')} {fields.get('ID_LIKE', '')}".split()
