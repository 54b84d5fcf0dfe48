// Global memory bandwidth. Elements are uint vectors: the same loads as float, but their sums are exact.
//
// The host repeats this file once per kernel, after fold.cl, and defines NAME, T, LANES, one of
// READ, WRITE and COPY, SPACING (elements from one that is visited to the next), STREAMING (1 to ask for
// stores that bypass the caches), and STREAMS(f), which is f(n) for each stream n.
//
// Each stream walks its own part of the working set, to keep more requests in flight. The strides choose
// the access pattern at run time. Positions wrap, so a launch can pass over its set many times. With
// STAGGERED each pass begins at another round, so that a GPU's groups which run side by side on two passes
// do not share their fetches.

#define WALK_PARAMETERS uint part, uint group_stride, uint item_stride, uint round_stride, int rounds
// Each stream runs 1280 bytes ahead of the last, so that they do not compete for one cache set.
#define place(n) (((size_t)(n) * part + ((at + (n) * (320 / LANES)) & (part - 1))) * SPACING)
#define WALK(visit)                                                                   \
    const uint start = (uint)get_group_id(0) * group_stride;                          \
    const uint first = start + (uint)get_local_id(0) * item_stride;                   \
    for (int done = 0; done < rounds; done++) {                                       \
        const uint turn = STAGGERED ? (done + start / part * 3) & (rounds - 1) : done; \
        const uint at = first + turn * round_stride;                                  \
        STREAMS(visit)                                                                \
    }

#undef store
#if STREAMING && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define store(value, address) __builtin_nontemporal_store(value, address)
#endif
#endif
#ifndef store
#define store(value, address) *(address) = (value)
#endif

#ifdef READ
#define start_one(n) T sum##n = 0;
#define read_one(n) sum##n += data[place(n)];
#define add_one(n) sum += sum##n;
kernel void NAME(global const T *data, global uint *out, WALK_PARAMETERS) {
    STREAMS(start_one)
    WALK(read_one)
    T sum = 0;
    STREAMS(add_one)
    out[get_global_id(0)] += fold(sum);  // added, so that every launch of a series leaves its mark
}
#endif

#ifdef WRITE
// Random words that no memory controller can compress: a small table, shifted anew each time it repeats.
#define NOISE_LENGTH (NOISE_WORDS / LANES)
#define noise_at(i) (noise[(i) % NOISE_LENGTH] + ((uint)((i) / NOISE_LENGTH) + key))
#define write_one(n) store(noise_at(place(n)), target + place(n));
kernel void NAME(global const T *restrict noise, global T *restrict target, WALK_PARAMETERS, uint key) {
    WALK(write_one)
}
#endif

#ifdef COPY
#define copy_one(n) store(data[place(n)] + key, target + place(n));
kernel void NAME(global const T *restrict data, global T *restrict target, WALK_PARAMETERS, uint key) {
    WALK(copy_one)
}
#endif
