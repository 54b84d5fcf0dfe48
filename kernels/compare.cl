// Checks a store on the device, which so stays busy: counts the words that are the source's plus the key.
//
// It counts what is right, so a check that does not run finds nothing right. The host defines NAME.

kernel void NAME(global const uint *source, global const uint *target, uint key, uint spacing,
                 uint item_stride, uint word_stride, int words, global uint *out) {
    size_t at = get_group_id(0) * get_local_size(0) * words + get_local_id(0) * item_stride;
    uint right = 0;
    for (int seen = 0; seen < words; seen++, at += word_stride)
        right += target[at * spacing] == source[at * spacing] + key;
    out[get_global_id(0)] = right;
}
