"""When the layer sees nothing, the summary says why; and a loader without layers gets a stand-in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cltop.errors import InputError
from cltop.trace import compiler
from cltop.trace.cache import cached_library
from cltop.trace.environment import layer_variables
from cltop.trace.launch import Launch
from cltop.trace.loaders import linked_loaders
from cltop.trace.unseen import Lookout

from .figures import kernels, launches, missed, summary


@pytest.fixture
def layerless(program, tmp_path):
    """A folder with the system's loader, made deaf to the variable."""
    (loader,) = linked_loaders(program, os.environ)
    (tmp_path / "libOpenCL.so.1").write_bytes(Path(loader).read_bytes().replace(b"_LAYERS", b"_UNREAD"))
    return tmp_path


def test_a_program_without_opencl_shows_no_table(trace):
    snapshot = trace("true")
    assert missed(snapshot) == ["no-call"] and not snapshot.devices
    assert "%" not in summary(snapshot) and "Kernel" not in summary(snapshot)


def test_a_known_application_that_made_no_call_points_to_its_doctor(trace, tmp_path):
    script = tmp_path / "darktable-cli"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    assert "`cltop doctor darktable`" in summary(trace(script))
    assert "doctor" not in summary(trace("true"))


def test_a_loader_without_drivers_points_to_the_doctor(trace, program, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert "cltop doctor" in summary(trace(program, "list"))


def test_a_program_that_only_lists_is_not_called_untraced(trace, program, gpu):
    snapshot = trace(program, "list")
    assert (snapshot.traced.processes, missed(snapshot), snapshot.devices) == (1, [], ())


def test_a_system_loader_without_layers_gets_a_stand_in(trace, program, gpu, layerless, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(layerless))
    snapshot = trace(program, "launch:idle:3", "finish")
    assert launches(snapshot) == {"idle": 3} and str(layerless) in snapshot.notes[0]


def test_a_programs_own_loader_without_layers_is_named_and_the_fix_works(
    trace, program, gpu, layerless, monkeypatch
):
    own = layerless / "own"
    source = Path(__file__).with_name("program.c")
    rpath = f"-Wl,--disable-new-dtags,-rpath,{layerless}"
    subprocess.run(["cc", source, "-o", own, "-pthread", "-l:libOpenCL.so.1", rpath], check=True)
    snapshot = trace(own, "launch:idle")
    assert missed(snapshot) == ["no-layers"] and str(layerless) in summary(snapshot)
    monkeypatch.setenv("LD_PRELOAD", linked_loaders(program, os.environ)[0])
    assert launches(trace(own, "launch:idle")) == {"idle": 1}


@pytest.fixture
def with_old_loader(compile_c, gpu, tmp_path, monkeypatch):
    """Builds the program with a loader inside it, whose functions no other library can stand in for."""
    (tmp_path / "only.icd").write_text(os.environ["OCL_ICD_VENDORS"])
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    source = Path(__file__).with_name("old_loader.c")
    flags = "-ldl", "-fvisibility=hidden", "-Wl,--unresolved-symbols=ignore-all,-z,lazy", "-no-pie"
    return lambda name, *more: compile_c("program.c", name, source, *flags, *more)


def test_a_loader_that_is_linked_statically_is_seen_past(trace, with_old_loader):
    snapshot = trace(with_old_loader("static"), "launch:idle:3", "finish")
    assert (launches(snapshot), kernels(snapshot)["idle"].timed, missed(snapshot)) == ({"idle": 3}, 3, [])


def test_one_that_reads_no_variable_is_noticed(trace, with_old_loader, tmp_path):
    deaf = with_old_loader("deaf", "-DDEAF")
    assert "built-in loader" in trace(deaf, "launch:idle").traced.missed[0].message

    lookout = Lookout(layer := compiler.compiled_layer(tmp_path), tmp_path)
    env = os.environ | layer_variables([], {}, layer, tmp_path, 0, timeline=False)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([deaf, "list", "say:ready", "read"], env=env, **pipes) as process:
        process.stdout.readline()
        lookout.look(process.pid)
        lookout.look(process.pid)
    assert [finding.code for finding in lookout.bypasses] == ["no-layers"]


def test_a_process_with_a_cleared_environment_is_noticed(program, gpu, tmp_path):
    env = {"OCL_ICD_VENDORS": os.environ["OCL_ICD_VENDORS"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    lookout = Lookout(tmp_path / "layer.so", tmp_path)
    with subprocess.Popen([program, "list", "say:ready", "read"], env=env, **pipes) as process:
        process.stdout.readline()
        lookout.look(process.pid)
    assert [finding.code for finding in lookout.bypasses] == ["sandbox"]


def test_a_sandbox_is_known_by_its_name(trace, tmp_path):
    shutil.copy(shutil.which("true"), tmp_path / "flatpak")
    assert missed(trace(tmp_path / "flatpak")) == ["sandbox"]


def test_the_cache_makes_a_library_once_and_replaces_a_damaged_one(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    made = []

    def library():
        return cached_library("a.so", b"recipe", lambda path: made.append(path.write_text("whole")), tmp_path)

    assert library() == library() and len(made) == 1
    library().write_text("who")
    assert library().read_text() == "whole" and len(made) == 2


def test_a_cache_that_a_list_of_paths_would_misread_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a:b"))
    assert cached_library("a.so", b"", Path.touch, tmp_path / "spare").is_relative_to(tmp_path / "spare")


@pytest.mark.parametrize("script", [None, "echo 'stdio.h: No such file' >&2; exit 1"])
def test_without_a_working_compiler_the_error_names_the_extra(tmp_path, monkeypatch, script):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(compiler, "find_spec", lambda name: None)
    if script:
        (tmp_path / "cc").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "cc").chmod(0o755)
    with pytest.raises(InputError, match="extra `trace`" + ".*\n.*stdio.h" * bool(script)):
        Launch([sys.executable, "-c", ""])
