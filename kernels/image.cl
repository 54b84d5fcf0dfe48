// Image bandwidth: each work-item reads a line of pixels, along a row or down a column.
//
// The host puts fold.cl first, and defines NAME and LANES. The pixels' bits are summed, which is exact.

kernel void NAME(read_only image2d_t image, uint across_bits, int2 spacing, int2 direction, int rounds,
                 uint line_mask, global uint *out) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    const uint line = get_global_id(0) & line_mask;  // a launch may pass over the image several times
    int2 at = (int2)(line & ((1u << across_bits) - 1), line >> across_bits) * spacing;
    uint4 sum = 0;
    for (int done = 0; done < rounds; done++, at += direction) sum += as_uint4(read_imagef(image, nearest, at));
    out[get_global_id(0)] += fold(sum);  // added, so that every launch of a series leaves its mark
}
