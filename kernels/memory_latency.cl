// Memory latency: one work-item follows a chain through every cache line of a set, in a random order.
//
// The host defines NAME and STEPS(s), which is s once for each step of a round. One kernel both links
// and follows, because some drivers take longer to compile a second than the whole test takes.

// The word that holds the nth link. Each step can be undone, so the chain meets every line once.
#undef scatter
#undef stir
#define stir(n, odd) ((((n) * (odd)) & mask) ^ ((((n) * (odd)) & mask) >> shift))
#define scatter(n) (stir(stir((n) + key, 0x9E3779B1u), 0x2C9277B5u) * line_words)

kernel void NAME(global uint *chain, global uint *out, uint mask, uint shift, uint key, uint line_words,
                 uint linking, uint first, uint rounds) {
    if (linking) {
        uint link = first + (uint)get_global_id(0) * rounds;
        for (uint end = link + rounds; link != end; link++) {
            // Reading first lets a second pass bring the set into the caches, as a lap of the chain would.
            if (chain[scatter(link)] != scatter(link + 1)) chain[scatter(link)] = scatter(link + 1);
        }
        return;
    }
    uint at = scatter(first);
    for (uint done = 0; done < rounds; done++) {
        STEPS(at = chain[at];)
    }
    *out += at + rounds;  // added, so that every launch of a series leaves its mark
}
