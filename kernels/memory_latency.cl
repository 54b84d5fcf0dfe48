// Memory latency: one work-item follows a chain through every cache line of a set, in a random order.
//
// The host defines NAME, POINTERS (1 if a link is an address, 0 if it is an index) and STEPS(s), which is
// s once for each step of a round. One kernel both links and follows, because some drivers take longer to
// compile a second than to run it.

// The word that holds the nth link. Each step can be undone, so the chain meets every line once.
#define stir(n, odd) ((((n) * (odd)) & mask) ^ ((((n) * (odd)) & mask) >> shift))
#define scatter(n) (stir(stir((n) + key, 0x9E3779B1u), 0x2C9277B5u) * line_words)

#if POINTERS
#define Link uintptr_t
#define link_to(word) ((Link)(chain + (word)))
#define word_of(link) ((uint)((global uint *)(link) - chain))
#define follow(link) (*(global Link *)(link))
#else
#define Link uint
#define link_to(word) (word)
#define word_of(link) (link)
#define follow(link) chain[link]
#endif

kernel void NAME(global uint *chain, global uint *out, uint mask, uint shift, uint key, uint line_words,
                 uint linking, uint first, uint rounds) {
    if (linking) {
        uint n = first + (uint)get_global_id(0) * rounds;
        for (uint end = n + rounds; n != end; n++) {
            Link here = link_to(scatter(n)), next = link_to(scatter(n + 1));
            // Reading first lets a second pass bring the set into the caches, as a lap of the chain would.
            if (follow(here) != next) follow(here) = next;
        }
        return;
    }
    Link at = link_to(scatter(first));
    for (uint done = 0; done < rounds; done++) {
        STEPS(at = follow(at);)
    }
    *out += word_of(at) + rounds;  // added, so that every launch of a series leaves its mark
}
