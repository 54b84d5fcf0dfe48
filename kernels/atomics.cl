// Atomic additions to 32-bit counters, in global memory or in the work-group's local memory.
//
// A `mask` of 0 gives all work-items one counter, and all ones gives each its own. It is known only at
// run time, so no compiler can merge a wave's additions into one. The host defines NAME and LARGEST_GROUP.

#undef add_four
#define add_four(counter)                                              \
    for (uint done = 0; done < rounds; done++, addend += 4) {          \
        atomic_add(counter, addend);                                   \
        atomic_add(counter, addend + 1);                               \
        atomic_add(counter, addend + 2);                               \
        atomic_add(counter, addend + 3);                               \
    }

kernel void NAME(volatile global uint *counters, uint in_local, uint mask, uint key, uint rounds) {
    volatile local uint shared[LARGEST_GROUP];
    uint item = get_global_id(0), neighbour = get_local_id(0), addend = item + key;
    shared[neighbour] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in_local) {
        add_four(shared + (neighbour & mask))
    } else {
        add_four(counters + (item & mask))
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in_local) counters[item] = shared[neighbour];
}
