"""No line that reports an error goes missing, and another program's output is not taken for clinfo."""

import pytest

from cltop.errors import InputError
from cltop.formats import snapshot_json

AMD_HEAD = (
    "Number of platforms: {}\nPlatform Profile: FULL_PROFILE\nPlatform Name: Acme\n{}Platform Name: Acme\n"
)
AMD_DEVICE = "Number of devices: 1\nDevice Type: CL_DEVICE_TYPE_GPU\nLocal memory size: 65536\n"


def errors(snapshot):
    return [error for transcript in snapshot.transcripts for error in transcript.errors]


def test_amd_clinfo_without_a_device_is_whole(machine):
    snapshot = machine(AMD_HEAD.format(1, "") + "ERROR: clGetDeviceIDs(-1)\n")
    assert [platform.errors for platform in snapshot.platforms] == [{"clGetDeviceIDs": "CL_DEVICE_NOT_FOUND"}]
    assert [(one.cut_off, one.lists_all) for one in snapshot.transcripts] == [(False, True)]
    assert [(one.call, one.platform) for one in errors(snapshot)] == [("clGetDeviceIDs", "Acme")]
    assert "cut off" not in " ".join(snapshot.notes)


def test_amd_clinfo_ends_at_a_failed_build(machine):
    second = "Platform Profile: FULL_PROFILE\nPlatform Name: Other\n"
    failure = "fatal error: cannot open file 'a.bc'\nERROR: clBuildProgram(-11)\n"
    snapshot = machine(AMD_HEAD.format(2, second) + AMD_DEVICE + failure)
    build = errors(snapshot)[-1]
    assert (build.code, build.device) == ("CL_BUILD_PROGRAM_FAILURE", "0:0")
    assert build.log == ("fatal error: cannot open file 'a.bc'",)
    assert snapshot.devices[0].number("CL_DEVICE_LOCAL_MEM_SIZE") == 65536
    assert [(one.cut_off, one.lists_all) for one in snapshot.transcripts] == [(False, False)]


def test_clinfo_keeps_a_build_log_with_its_device(text, machine):
    head, label, rest = text("clinfo.txt").rpartition("  Max compute units")
    snapshot = machine(f"{head}=== CL_PROGRAM_BUILD_LOG ===\nsource:1: error: no\n  int a\n{label}{rest}")
    (build,) = errors(snapshot)
    assert (build.call, build.device, build.log) == (
        "clBuildProgram",
        "0:1",
        ("source:1: error: no", "int a"),
    )
    assert snapshot.devices[1].number("CL_DEVICE_MAX_COMPUTE_UNITS") == 24


def test_clpeak_keeps_a_build_log_and_an_error_at_its_end(text, machine):
    head = text("clpeak.txt").partition("    Global")[0]
    (build,) = errors(machine(f"{head}    Build Log: a.cl:1: error: no\n1 error generated.\n"))
    assert (build.call, build.device, build.log[0]) == ("clBuildProgram", "0:0", "a.cl:1: error: no")
    (queue,) = errors(machine(f"{head}clCreateCommandQueue (-35)\n"))
    assert (queue.call, queue.code) == ("clCreateCommandQueue", "CL_INVALID_QUEUE_PROPERTIES")


def test_a_failed_count_of_devices(machine):
    count = "Number of devices <gatherPlatformInfo:1: number of devices : error -6>\n"
    snapshot = machine(f"Number of platforms 1\nPlatform Name A\nPlatform Vendor B\nPlatform Name A\n{count}")
    assert snapshot.platforms[0].errors == {"clGetDeviceIDs": "CL_OUT_OF_HOST_MEMORY"}


@pytest.mark.parametrize(
    "line",
    [
        "dlerror: libacme.so: cannot open shared object file: No such file or directory",
        "Failed to open /dev/acme: Permission denied",
        "WARNING: Small BAR detected for device 0000:03:00.0",
        "acme_device_initialize failed.",
        "Segmentation fault (core dumped)",
        "LLVM ERROR: inconsistency in registered CommandLine options",
        "[opencl_pixelpipe] could not run module 'exposure' on gpu. falling back to cpu path",
    ],
)
def test_an_error_is_noted_wherever_it_stands(text, machine, any_fixture, line):
    lines = text(any_fixture).splitlines(keepends=True)
    for place in {0, len(lines)} | ({len(lines) // 2} if any_fixture.endswith(".txt") else set()):
        snapshot = machine("".join((*lines[:place], f"{line}\n", *lines[place:])))
        assert line in [one.line for one in errors(snapshot)], place
        assert line.rstrip(".") in " ".join(snapshot.notes)


@pytest.mark.parametrize(
    "line",
    [
        "Hello, my build failed with this error: any idea?",
        "Error Correction support: No",
        "0.09 [dt_dlopencl_init] could not find default opencl runtime library 'libOpenCL'",
        "0.09 [opencl_load_program] could not load cached binary program, trying to compile source",
    ],
)
def test_what_is_no_error(text, machine, line):
    assert errors(machine(f"{line}\n{text('darktable5.txt')}{line}\n")) == []


def test_an_error_follows_its_device_through_a_merge(text, machine):
    clpeak = text("clpeak.txt").replace("Kestrel™ 400", "Falcon")
    snapshot = machine(clpeak + text("clinfo.txt"))
    assert [(one.call, one.device) for one in errors(snapshot)] == [("clFinish", "0:2")]
    assert snapshot.devices[2].name == "Falcon"


@pytest.mark.parametrize(
    "output",
    [
        "Agent 1\n  Name: gfx1031\n  Device Type:   GPU\n  Compute Unit:  40\n  Device Name: x\n",
        "Number of platforms: 1\nPlatform name: Acme\nNumber of devices: 1\nDevice name: Wren\n",
        "Platform Name: Acme\nPlatform Vendor: Acme\nDevice Name: Wren\nDevice Vendor: Acme\n",
        "Platform #0: Acme\nVendor: Acme\nDevices: 1\n",
        "CL_PLATFORM_NAME = Acme\nCL_PLATFORM_VERSION = OpenCL 1.2\nCL_DEVICE_NAME = Wren\n",
        "Device Name   Wren\nBoard   X\nShaders   512\nMemory Bus   64\nDriver Version   1.0\nLoad   3\n",
    ],
)
def test_another_program_is_not_cut_off_clinfo(machine, output):
    with pytest.raises(InputError, match="nothing in it is recognisable"):
        machine(output)


def test_rocminfo_after_amd_clinfo_adds_nothing(machine):
    rocminfo = "ROCk module is loaded\nAgent 1\nName: Tortoise\nDevice Type: CPU\nAgent 2\nName: gfx1031\n"
    for ending in ("Number of devices: 0\n", f"{AMD_DEVICE}ERROR: clBuildProgram(-11)\n"):
        clinfo = AMD_HEAD.format(1, "") + ending
        assert machine(clinfo + rocminfo) == machine(clinfo)


def test_a_run_without_the_device_is_not_hidden_by_one_with_it(text, machine):
    none = "Number of platforms 1\nPlatform Name Acme OpenCL\nPlatform Vendor A\n"
    snapshot = machine(
        f"{none}Platform Name Acme OpenCL\nNumber of devices 0\n$ sudo clinfo\n{text('clinfo.txt')}"
    )
    assert "Acme OpenCL has no device in one run" in snapshot.notes[-1]


def test_an_older_snapshot_keeps_its_cut(text, machine):
    for content, whole in ((text("clinfo.txt"), True), (text("clinfo.txt")[:900], False)):
        saved = snapshot_json.dumps(machine(content)).replace('"transcripts"', '"later"')
        assert [(one.cut_off, one.lists_all) for one in machine(saved).transcripts] == [(not whole, whole)]
