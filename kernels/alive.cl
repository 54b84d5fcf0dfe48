// The least that a device can be asked: if this fails, the fault is not in one of our kernels.

kernel void NAME(global uint *out) {
    out[0] = 1;
}
