/* Compares what a launch wrote to the copies with what it wrote to the program's own memory. */

#include "checker.h"

static uint8_t unwritten_at(const struct copy *copy, uint64_t word)
{
    return copy->unwritten ? copy->unwritten[word] : 0;
}

static uint8_t still_holding_pattern(const struct copy *copy, uint64_t word, uint64_t value)
{
    return unwritten_at(copy, word) & ~nonzero_bytes(value ^ copy->unwritten_pattern);
}

/* A vector of three takes the room of four, and a compiler may put anything into the fourth. */
static uint8_t fourth_lane_at(const struct copy *copy, uint64_t word)
{
    uint8_t bits = 0;
    for (unsigned i = 0; copy->number.lanes == 3 && i < 8; i++)
        bits |= ((8 * word + i) / copy->number.size % 4 == 3) << i;
    return bits;
}

/* Whether these bytes were merely carried over from a gap of under 16 bytes in an input, as the padding of a
 * structure is. They are then as unwritten as the gap. */
static bool is_carried_gap(const struct sample *sample, const uint64_t *trial, uint64_t i, uint8_t bits)
{
    for (const struct copy *from = sample->copies; from < sample->copies + sample->count; from++) {
        if (!from->has_input || !from->unwritten) continue;
        if (nonzero_bytes(trial[i] ^ from->unwritten_pattern) & bits) continue;
        if (trial[i] != from->unwritten_pattern || !i || trial[i - 1] != from->unwritten_pattern) return true;
    }
    return false;
}

static void add_bytes(struct difference *difference, struct copy *copy, uint64_t word, uint8_t bits)
{
    if (!bits) return;
    copy->differs = true;
    if (!difference->copy)
        *difference = (struct difference){.copy = copy, .first = 8 * word + (unsigned)__builtin_ctz(bits)};
    if (difference->copy == copy) difference->count += count_bits(bits);
}

static void compare_piece(const struct sample *sample, struct copy *copy, uint64_t offset, uint64_t size,
                          struct difference *difference)
{
    const uint64_t *trial = (const uint64_t *)sample->pieces[0];
    const uint64_t *own = (const uint64_t *)sample->pieces[1];
    for (uint64_t i = 0; i < bitmap_size(size); i++) {
        if (trial[i] == own[i]) continue;
        uint64_t word = offset / 8 + i;
        uint8_t bits = nonzero_bytes(trial[i] ^ own[i]);
        if (trial[i] == copy->unwritten_pattern && unwritten_at(copy, word) == 0xFF) { /* the usual case, in short */
            copy->ignored[word] = bits;
            copy->stays_in_part = true;
            continue;
        }
        uint8_t ignored = bits & (still_holding_pattern(copy, word, trial[i]) | fourth_lane_at(copy, word));
        if (ignored != bits && is_carried_gap(sample, trial, i, bits & ~ignored)) ignored = bits;
        if (ignored) copy->ignored[word] = ignored;
        copy->stays_in_part |= ignored != 0;
        bits &= ~ignored;
        add_bytes(difference, copy, word, bits);
        if (bits && !difference->is_coarse) difference->is_coarse = !differ_by_rounding(copy->number, trial[i], own[i]);
    }
}

/* After a run on the copies, and before the program's own. */
void find_changes(struct sample *sample)
{
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++) {
        copy->before = (struct nonfinite){0};
        for (uint64_t at = 0; at < copy->storage->size && !sample->failed; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            if (copy->changed && !(copy->has_input && finite_mark(copy->number))) break;
            draw_piece(sample, copy, at, size);
            if (copy->has_input) count_nonfinite(copy, at, size, sample->pieces[0], copy->unwritten, &copy->before);
            if (copy->changed) continue;
            read_copy(sample, copy, at, size, sample->pieces[1]);
            copy->changed = memcmp(sample->pieces[0], sample->pieces[1], size) != 0;
        }
    }
}

/* Also counts the NaNs in the program's result, and leaves in `ignored` the bytes that stay unwritten. */
struct difference compare_results(struct sample *sample)
{
    struct difference difference = {0};
    uint8_t *trial = sample->pieces[0];
    uint8_t *own = sample->pieces[1];
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++) {
        copy->after = (struct nonfinite){0};
        for (uint64_t at = 0; at < copy->storage->size && !sample->failed; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, trial);
            read_own(sample, copy, at, size, own);
            if (memcmp(trial, own, size)) compare_piece(sample, copy, at, size, &difference);
            if (copy->changed) count_nonfinite(copy, at, size, own, copy->ignored, &copy->after);
        }
    }
    return difference;
}

/* For a launch that runs on the copies alone. */
void count_nonfinite_in_copies(struct sample *sample)
{
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++)
        for (uint64_t at = 0; copy->changed && at < copy->storage->size && !sample->failed; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, sample->pieces[0]);
            count_nonfinite(copy, at, size, sample->pieces[0], NULL, &copy->after);
        }
}

/* After the trial. A byte that it left alone holds each run's filling, whatever the kernel does. */
void ignore_what_stayed(struct sample *sample)
{
    const uint64_t *words = (const uint64_t *)sample->pieces[0];
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++) {
        if (!copy->unwritten && copy->number.lanes != 3) continue;
        for (uint64_t at = 0; at < copy->storage->size; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, sample->pieces[0]);
            for (uint64_t i = 0, word = at / 8; i < bitmap_size(size); i++, word++)
                copy->ignored[word] |= still_holding_pattern(copy, word, words[i]) | fourth_lane_at(copy, word);
        }
    }
}

/* After a run on zeros. An ignored byte that is not 0 now was written after all, as by `max`. Gives those. */
struct difference heed_what_was_written(struct sample *sample)
{
    struct difference difference = {0};
    const uint64_t *words = (const uint64_t *)sample->pieces[0];
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++)
        for (uint64_t at = 0; copy->unwritten && at < copy->storage->size && !sample->failed; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, sample->pieces[0]);
            for (uint64_t i = 0, word = at / 8; i < bitmap_size(size); i++, word++) {
                if (!words[i] || !copy->ignored[word]) continue;
                uint8_t bits = copy->ignored[word] & nonzero_bytes(words[i]) & ~fourth_lane_at(copy, word);
                copy->ignored[word] &= ~bits;
                add_bytes(&difference, copy, word, bits);
            }
        }
    return difference;
}

/* By chance the program's memory may hold a byte of a pattern, which `compare_results` then took for written. */
static uint8_t like_any_pattern(const struct sample *sample, uint64_t value)
{
    uint8_t bits = 0;
    for (const struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++)
        if (copy->unwritten) bits |= ~nonzero_bytes(value ^ copy->unwritten_pattern);
    return bits;
}

/* After a run on zeros. The program's garbage may have done just what the pattern did, as in a test for 0. */
struct difference compare_on_zeros(struct sample *sample)
{
    struct difference difference = {0};
    const uint64_t *on_zeros = (const uint64_t *)sample->pieces[0];
    const uint64_t *own = (const uint64_t *)sample->pieces[1];
    for (struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++)
        for (uint64_t at = 0; at < copy->storage->size && !sample->failed; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, sample->pieces[0]);
            read_own(sample, copy, at, size, sample->pieces[1]);
            for (uint64_t i = 0, word = at / 8; i < bitmap_size(size); i++, word++) {
                uint8_t bits = on_zeros[i] == own[i] ? 0 : nonzero_bytes(on_zeros[i] ^ own[i]) & ~copy->ignored[word];
                if (!bits) continue;
                bits &= nonzero_bytes(on_zeros[i]) | ~like_any_pattern(sample, own[i]);
                add_bytes(&difference, copy, word, bits & ~fourth_lane_at(copy, word));
            }
        }
    return difference;
}

#define GOLDEN 0x9E3779B97F4A7C15

static uint64_t mixed(uint64_t word)
{
    word = (word ^ word >> 32) * GOLDEN;
    word = (word ^ word >> 29) * GOLDEN;
    return word ^ word >> 32;
}

/* Of those that a run has written. It is a sum, since no word then waits for the one before. */
uint64_t digest_of_copies(struct sample *sample)
{
    uint64_t digest = 0;
    uint64_t salt = 0;
    const uint64_t *words = (const uint64_t *)sample->pieces[0];
    for (const struct copy *copy = sample->copies; copy < sample->copies + sample->count; copy++)
        for (uint64_t at = 0; (copy->changed || copy->differs) && at < copy->storage->size; at += copy->piece) {
            uint64_t size = smaller(copy->piece, copy->storage->size - at);
            read_copy(sample, copy, at, size, sample->pieces[0]);
            for (uint64_t i = 0; i < bitmap_size(size); i++) {
                uint8_t ignored = copy->ignored[at / 8 + i];
                digest += mixed((ignored ? words[i] & ~bytes_of_bits(ignored) : words[i]) + (salt += GOLDEN));
            }
        }
    return digest;
}
