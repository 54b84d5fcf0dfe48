"""Programs to capture. `POCL_EXTRA_BUILD_FLAGS=-DBROKEN` in the program alone stands for a faulty driver."""

import os
import time

import numpy as np
import pyopencl as cl
from checked.host import FLAGS, RGBA, context, kernels, launch, noise, queue, run_named, unwritten, upload

SECRET = b"correct horse battery staple 01!"
ALL_KINDS = """
typedef struct { float weights[5]; } filter;
kernel void mix_up(global const float *a, global float *part, filter f, global float *none, local float *room,
                   read_only image2d_array_t layers, sampler_t sampler) {
    room[get_local_id(0)] = a[X] * f.weights[4] + (none ? 9 : 0);
    if (X % 3)
        part[X] = room[get_local_id(0)] + read_imagef(layers, sampler, (float4)(X / 40.0f, 0.3f, 1, 0)).y; }
"""
ADD = """
#if defined(PICKY) && !defined(BROKEN)
#error for one driver only
#endif
kernel void add(global const int *a, global int *b, int n) { b[X] = a[X] + n; }
"""
MISCOMPILED = """
typedef float real;
kernel void scale(global const float *a, global real *b) {
#ifdef BROKEN
    if (X / 64 == 3) { b[X] = 0; return; }
#endif
    b[X] = 2 * sqrt(a[X]); }
"""


def all_kinds():
    """From a binary that it has just built."""
    built = kernels(ALL_KINDS)[0].program
    program = cl.Program(context(), context().devices, built.binaries).build()
    whole, kernel = upload(noise(4096)), program.mix_up
    layers = cl.create_image(
        context(), FLAGS.COPY_HOST_PTR, RGBA, (8, 4, 2), hostbuf=noise(2, 4, 8, 4), is_array=True
    )
    sampler = cl.Sampler(context(), True, cl.addressing_mode.REPEAT, cl.filter_mode.NEAREST)
    for output in (unwritten(512), whole.get_sub_region(8192, 2048)):
        arguments = whole, output, noise(5).tobytes(), None, cl.LocalMemory(256), layers, sampler
        kernel(queue(), (256,), (64,), *arguments, global_offset=(64,))


def every_image():
    """Each type is read into another of its kind. With STRAY=1, each kernel also overruns a buffer."""
    types = {
        "1d": ((64,), "X"),
        "1d_array": ((16, 4), "(int2)(X % 16, X / 16)"),
        "2d": ((16, 4), "(int2)(X % 16, X / 16)"),
        "2d_array": ((4, 4, 4), "(int4)(X % 4, X / 4 % 4, X / 16, 0)"),
        "3d": ((4, 4, 4), "(int4)(X % 4, X / 4 % 4, X / 16, 0)"),
        "1d_buffer": ((64,), "X"),
    }
    source = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n" + "\n".join(
        f"""kernel void twice_{name}(read_only image{name}_t in, write_only image{name}_t out,
                                     global int *a) {{
            write_imagef(out, {place}, 2 * read_imagef(in, {place}));
            a[X + {os.environ.get("STRAY", 0)}] = 1; }}"""
        for name, (_, place) in types.items()
    )

    def image(name, shape):
        if name == "1d_buffer":
            return cl.create_image(context(), FLAGS.READ_WRITE, RGBA, shape, buffer=upload(noise(64, 4)))
        layout = cl.ImageDescriptor()
        layout.image_type = getattr(cl.mem_object_type, f"IMAGE{name.upper()}")
        layout.shape, layout.array_size = shape, shape[-1]
        return cl.Image(context(), FLAGS.COPY_HOST_PTR, RGBA, desc=layout, hostbuf=noise(64, 4))

    built = {kernel.function_name: kernel for kernel in kernels(source)}
    for name, (shape, _) in types.items():
        launch(built[f"twice_{name}"], 64, image(name, shape), image(name, shape), unwritten(64), group=(16,))


def miscompiled():
    launch(*kernels(MISCOMPILED), 1 << 16, upload(noise(1 << 16)), unwritten(1 << 16), group=(64,))


def strays():
    source = """kernel void pick(global int *a) { int table[4] = {1, 2, 3, 4};
        a[X] = table[X % 5] & 0;
        #ifdef BROKEN
        a[X] += 9;
        #endif
        }"""
    launch(*kernels(source), 64, unwritten(64), group=(64,))


def fast_math():
    source = "kernel void round_off(global float *a) { a[X] = a[X] + 8388608 - 8388608; }"
    launch(*kernels(source, "-cl-mad-enable -cl-fast-relaxed-math"), 4096, upload(noise(4096)), group=(64,))


def legal_liberties():
    """What OpenCL allows: another size of group, a quotient's last bit, a rough `exp`, and either zero."""
    source = """
    #ifdef BROKEN
    #define GROUP 128
    #define ROUGH 1.0005f
    #else
    #define GROUP get_local_size(0)
    #define ROUGH 1
    #endif
    kernel void group_sums(global const float *a, global float *b) {
        float sum = 0;
        if (X % GROUP) return;
        for (int i = 0; i < GROUP; i++) sum += a[X + i];
        b[X / GROUP] = sum; }
    kernel void columns(global const float *a, global float *b) { b[X] = X - 41 * floor(X / 41.f); }
    kernel void excess(global const float *a, global float *b) { b[X] = exp(a[X] / 999) * ROUGH - 1; }"""
    for kernel in kernels(source, "-cl-fast-relaxed-math"):
        launch(kernel, 4096, upload(noise(4096)), upload(np.zeros(4096, np.float32)))
    source = """kernel void zeros(global float *a) {
    #ifdef BROKEN
        a[X] = copysign(1, fmax(a[X] * 0, a[X] * -0.0f));
    #else
        a[X] = copysign(1, fmax(a[X] * -0.0f, a[X] * 0));
    #endif
    }"""
    launch(*kernels(source), 4096, upload(noise(4096)))


def secrets():
    """Eight launches of a megabyte each, which differ only in their outputs."""
    (kernel,) = kernels(ADD)
    data = upload(np.frombuffer(SECRET * (1 << 15), np.uint8))
    for number in range(8):
        launch(kernel, 1 << 18, data, unwritten(1 << 18), number + 1, group=(64,))
    print(os.getpid(), flush=True)
    time.sleep(float(os.environ.get("LINGER", 0)))


if __name__ == "__main__":
    programs = all_kinds, every_image, miscompiled, strays, fast_math, legal_liberties, secrets
    run_named({each.__name__: each for each in programs})
