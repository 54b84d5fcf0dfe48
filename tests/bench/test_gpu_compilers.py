"""The arithmetic kernels, as a GPU would get them, through clang's GPU back ends. Nothing is run."""

import re
import subprocess
from types import SimpleNamespace

import pytest

from cltop.bench.catalogue import BY_NAME, width_of
from cltop.bench.families.compute import GPU_UNROLL, Compute
from support.drivers import require_program

CLANG = "clang-15"  # Debian's PoCL depends on it
NVIDIA = ("--target=nvptx64-nvidia-nvcl", "-march=sm_75")
AMD = ("--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib")
CHAINS = 4


@pytest.mark.parametrize(
    ("target", "test", "variant", "form", "instruction", "lanes"),
    [
        (NVIDIA, "int8-dot", "int8_dp", "dp4a", r"dp4a\.s32\.s32", 1),
        (NVIDIA, "fp32", "float4", "operators", r"fma\.rn\.f32", 1),
        (NVIDIA, "fp64", "double", "operators", r"fma\.rn\.f64", 1),
        (NVIDIA, "int32", "int2", "operators", r"mad\.lo\.s32", 1),
        (AMD, "fp32", "float4", "operators", r"v_fmac?_f32", 1),
        (AMD, "fp64", "double", "operators", r"v_fma_f64", 1),
        (AMD, "fp16", "half", "operators", r"v_pk_fma_f16", 2),
    ],
)
def test_each_counted_operation_is_in_the_machine_code(target, test, variant, form, instruction, lanes):
    require_program(CLANG)
    gpu = SimpleNamespace(is_cpu=False)
    template = Compute(gpu, BY_NAME[test]).template(variant, {"form": form, "chains": CHAINS})
    command = [CLANG, *target, "-x", "cl", "-cl-std=CL1.2", "-O2", "-fno-unroll-loops", "-S", "-o", "-", "-"]
    done = subprocess.run(command, input=template.source("chains"), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(re.findall(instruction, done.stdout)) * lanes == CHAINS * GPU_UNROLL * width_of(variant)
