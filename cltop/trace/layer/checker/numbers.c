/* Looks for NaN and infinity. */

#include "checker.h"

static uint64_t exponent_of(unsigned size)
{
    return size == 2 ? 0x7C00 : size == 4 ? 0x7F800000 : 0x7FF0000000000000;
}

static uint64_t number_at(const uint8_t *bytes, unsigned size)
{
    uint64_t bits = 0;
    if (size == 4) memcpy(&bits, bytes, 4); /* a fixed size is no call */
    else if (size == 8) memcpy(&bits, bytes, 8);
    else memcpy(&bits, bytes, size);
    return bits;
}

static bool is_nonfinite(uint64_t bits, unsigned size)
{
    return (bits & exponent_of(size)) == exponent_of(size);
}

/* Quick, for the usual answer: adding its lowest bit to a full exponent carries into the sign. */
static bool may_hold_nonfinite(const uint8_t *bytes, uint64_t size, unsigned number_size)
{
    uint64_t exponents = repeated(exponent_of(number_size), number_size);
    uint64_t lowest = exponents & ~(exponents << 1);
    uint64_t sums = 0;
    for (uint64_t i = 0; i < bitmap_size(size); i++) sums |= (((const uint64_t *)bytes)[i] & exponents) + lowest;
    return sums & exponents << 1 & ~exponents;
}

static bool is_marked(const uint8_t *bitmap, uint64_t byte, unsigned size)
{
    return bitmap && bitmap[byte / 8] >> byte % 8 & ((1u << size) - 1);
}

static bool is_fourth_lane(const struct copy *copy, uint64_t byte)
{
    return copy->number.lanes == 3 && byte / copy->number.size % 4 == 3;
}

/* Where the type is unknown, only an infinity or the usual NaN counts: the integer -1 is a NaN too. */
static bool is_plain(uint64_t bits, unsigned size)
{
    uint64_t exponent = exponent_of(size);
    uint64_t sign_and_quiet = (exponent << 1 | exponent >> 1) & ~exponent;
    return (bits & ~sign_and_quiet) == exponent;
}

bool is_plainly_nonfinite(const uint8_t *bytes, uint64_t size)
{
    bool is_found = false;
    for (uint64_t at = 0; at + 4 <= size; at += 4) is_found |= is_plain(number_at(bytes + at, 4), 4);
    for (uint64_t at = 0; at + 8 <= size; at += 8) is_found |= is_plain(number_at(bytes + at, 8), 8);
    return is_found;
}

/* From about 1e-19 to 1e19, as half of all random words are, and no small integer. */
static bool is_moderate(uint64_t bits, unsigned size)
{
    uint64_t exponent = exponent_of(size);
    uint64_t unit = exponent & -exponent;
    return (bits & exponent) / unit - (exponent / unit / 2 - 64) < 128;
}

/* A hash may hold the bits of a NaN by chance. So nine in ten of the other numbers must pass for floats, zeros apart. */
static void count_by_looks(uint64_t offset, uint64_t size, const uint8_t *bytes, const uint8_t *skipped, unsigned step,
                           struct nonfinite *found)
{
    struct nonfinite here = {0};
    uint64_t others = 0;
    uint64_t odd = 0;
    for (uint64_t at = 0; at + step <= size; at += step) {
        uint64_t number = number_at(bytes + at, step);
        if (!number || is_marked(skipped, offset + at, step)) continue;
        if (!is_plain(number, step)) {
            others++;
            odd += !is_moderate(number, step);
        } else if (!here.count++) {
            here.first = offset + at;
        }
    }
    if (!found->count) found->first = here.first;
    found->count += here.count;
    found->is_credible |= here.count && 10 * odd <= others;
}

/* `skipped` has a bit for each byte, or is NULL. */
void count_nonfinite(const struct copy *copy, uint64_t offset, uint64_t size, const uint8_t *bytes,
                     const uint8_t *skipped, struct nonfinite *found)
{
    /* The upper half of such a double is such a float. */
    if (copy->number.kind == UNTYPED && may_hold_nonfinite(bytes, size, 4) && is_plainly_nonfinite(bytes, size)) {
        count_by_looks(offset, size, bytes, skipped, 4, found);
        count_by_looks(offset, size, bytes, skipped, 8, found);
    }
    unsigned step = copy->number.size;
    if (copy->number.kind != FLOATING || !may_hold_nonfinite(bytes, size, step)) return;
    for (uint64_t at = 0; at + step <= size; at += step) {
        if (is_marked(skipped, offset + at, step)) continue;
        uint64_t number = number_at(bytes + at, step);
        if (!is_nonfinite(number, step) || number == copy->unwritten_pattern >> 32) continue;
        if (is_fourth_lane(copy, offset + at)) continue;
        if (!found->count++) found->first = offset + at;
        found->is_credible = true;
    }
}

/* As two sums of the same floats do, in another order. A lost term is far more, unless among tens of thousands. */
bool differ_by_rounding(struct number_type number, uint64_t word, uint64_t other)
{
    enum { MOST_STEPS = 256 };
    if (number.kind == UNTYPED) number = (struct number_type){FLOATING, 4, 1};
    if (number.kind != FLOATING || number.size < 4) return false;
    for (unsigned at = 0; at < 8; at += number.size) {
        uint64_t a = number_at((const uint8_t *)&word + at, number.size);
        uint64_t b = number_at((const uint8_t *)&other + at, number.size);
        bool is_normal = a & exponent_of(number.size) && !is_nonfinite(a, number.size); /* integers seldom are */
        if (a != b && (!is_normal || larger(a, b) - smaller(a, b) > MOST_STEPS)) return false;
    }
    return true;
}

/* Programs pass anything as bytes, and cast it. */
static bool may_hide_nonfinite(struct sample *sample, const struct copy *copy)
{
    bool may_be_anything = !copy->storage->image_type && copy->number.size == 1;
    for (uint64_t at = 0; may_be_anything && copy->has_input && at < copy->storage->size; at += copy->piece) {
        uint64_t size = smaller(copy->piece, copy->storage->size - at);
        read_input(sample, copy, at, size, sample->pieces[0]);
        if (is_plainly_nonfinite(sample->pieces[0], size)) return true;
    }
    return false;
}

static void report_found(struct sample *sample, const struct copy *copy, struct nonfinite found, bool is_earlier)
{
    struct finding finding = {.problem = MAKES_NAN, .count = found.count, .or_more = is_earlier};
    finding.by_looks = copy->number.kind == UNTYPED;
    finding.first = found.first / (copy->storage->image_type ? copy->storage->pixel : larger(copy->number.size, 1));
    report(sample, copy, finding);
}

/* Of this launch, if its inputs were finite; or of an earlier one that was left out, if that one's were. */
void report_nan(struct sample *sample)
{
    const struct subject *subject = sample->turn->subject;
    const struct copy *output = NULL;
    bool is_finite = true;
    for (cl_uint i = 0; i < subject->count; i++)
        if (subject->arguments[i].is_nonfinite) return;
    for (const struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++) {
        if (copy->before.is_credible && copy->finite_as == finite_mark(copy->number))
            report_found(sample, copy, copy->before, true);
        if (copy->before.count) return;
        if (!output && copy->after.is_credible) output = copy;
        is_finite &= !copy->after.count;
    }
    sample->is_finite = is_finite;
    for (cl_uint i = 0; output && i < sample->count; i++)
        if (may_hide_nonfinite(sample, &sample->copies[i])) return;
    if (output) report_found(sample, output, output->after, false);
}
