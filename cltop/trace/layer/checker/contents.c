/* Moves a sample's bytes between host and device, a piece at a time. It uses only commands that every device has,
 * and waits for each, so the queue may be out of order. */

#include "checker.h"

enum { PIECE = 1 << 21, RUN = 128 /* words, which as a rule are all written or all unwritten */ };

static uint64_t row_size(const struct storage *storage) { return storage->pixel * storage->extent[0]; }

/* Whole words; and of an image whole rows, or whole slices. */
uint64_t piece_size(const struct storage *storage)
{
    uint64_t unit = storage->pixel;
    if (storage->extent[1] > 1) unit = row_size(storage);
    if (storage->extent[2] > 1) unit = row_size(storage) * storage->extent[1];
    while (unit % 8) unit *= 2;
    return smaller(larger(PIECE / unit, 1) * unit, 8 * bitmap_size(storage->size));
}

struct box {
    size_t origin[3], region[3];
};

static struct box box_of(const struct storage *image, uint64_t offset, uint64_t size)
{
    struct box box = {.region = {image->extent[0], image->extent[1], image->extent[2]}};
    int last = image->extent[2] > 1 ? 2 : image->extent[1] > 1;
    uint64_t unit = image->size / image->extent[last];
    box.origin[last] = offset / unit;
    box.region[last] = size / unit;
    return box;
}

static void await(struct sample *sample, cl_int status, const cl_event *event)
{
    if (status == CL_SUCCESS) {
        status = sample->next->clWaitForEvents(1, event);
        sample->next->clReleaseEvent(*event);
    }
    sample->failed |= status != CL_SUCCESS;
}

/* Without an image, it is a buffer. */
static void fetch(struct sample *sample, cl_mem from, const struct storage *image, uint64_t offset, uint64_t size,
                  void *to)
{
    if (sample->failed) return;
    const struct dispatch *next = sample->next;
    cl_event event;
    cl_int status;
    if (image) {
        struct box box = box_of(image, offset, size);
        status = next->clEnqueueReadImage(sample->queue, from, CL_FALSE, box.origin, box.region, 0, 0, to, 0, NULL,
                                          &event);
    } else {
        status = next->clEnqueueReadBuffer(sample->queue, from, CL_FALSE, offset, size, to, 0, NULL, &event);
    }
    await(sample, status, &event);
}

/* The offset counts from the front guard's start. Of an image, it must lie between the guards. */
static void store(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, const void *from)
{
    if (sample->failed) return;
    const struct dispatch *next = sample->next;
    cl_event event;
    cl_int status;
    if (copy->storage->image_type) {
        struct box box = box_of(copy->storage, offset - copy->guard, size);
        status = next->clEnqueueWriteImage(sample->queue, copy->whole, CL_FALSE, box.origin, box.region, 0, 0, from,
                                           0, NULL, &event);
    } else {
        status = next->clEnqueueWriteBuffer(sample->queue, copy->whole, CL_FALSE, offset, size, from, 0, NULL, &event);
    }
    await(sample, status, &event);
}

static const struct storage *image_of(const struct copy *copy)
{
    return copy->storage->image_type ? copy->storage : NULL;
}

/* The rest of the last word is zeroed, here and in `read_own`. */
void read_copy(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to)
{
    fetch(sample, copy->whole, image_of(copy), image_of(copy) ? offset : copy->guard + offset, size, to);
    memset((char *)to + size, 0, -size % 8);
}

/* What the host may not read, the device copies to a buffer that it may. */
void read_own(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to)
{
    memset((char *)to + size, 0, -size % 8);
    const struct storage *storage = copy->storage;
    if (!((storage->flags | storage->root->flags) & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))) {
        fetch(sample, copy->own, image_of(copy), offset, size, to);
        return;
    }
    const struct dispatch *next = sample->next;
    cl_context context = sample->turn->queue->context;
    if (!sample->staging)
        sample->staging = next->clCreateBuffer(context, CL_MEM_READ_WRITE, sample->largest_piece, NULL, NULL);
    sample->failed |= !sample->staging;
    if (sample->failed) return;
    cl_event event;
    cl_int status;
    if (storage->image_type) {
        struct box box = box_of(storage, offset, size);
        status = next->clEnqueueCopyImageToBuffer(sample->queue, copy->own, sample->staging, box.origin, box.region, 0,
                                                  0, NULL, &event);
    } else {
        status = next->clEnqueueCopyBuffer(sample->queue, copy->own, sample->staging, offset, 0, size, 0, NULL, &event);
    }
    await(sample, status, &event);
    fetch(sample, sample->staging, NULL, 0, size, to);
}

/* Between the program's object and its copy, on the device. */
static void transfer(struct sample *sample, const struct copy *copy, bool back)
{
    const struct storage *storage = copy->storage;
    const size_t origin[3] = {0};
    cl_mem from = back ? copy->whole : copy->own;
    cl_mem to = back ? copy->own : copy->whole;
    cl_event event;
    cl_int status = storage->image_type
        ? sample->next->clEnqueueCopyImage(sample->queue, from, to, origin, origin, storage->extent, 0, NULL, &event)
        : sample->next->clEnqueueCopyBuffer(sample->queue, from, to, back ? copy->guard : 0, back ? 0 : copy->guard,
                                            storage->size, 0, NULL, &event);
    if (status != CL_SUCCESS && copy->backing) { /* PoCL copies no image of a buffer, only that buffer */
        cl_mem beneath = (cl_mem)storage->root->record.handle;
        status = sample->next->clEnqueueCopyBuffer(sample->queue, back ? copy->backing : beneath,
                                                   back ? beneath : copy->backing, back ? 0 : storage->offset,
                                                   back ? storage->offset : 0, storage->size, 0, NULL, &event);
    }
    await(sample, status, &event);
}

void copy_back(struct sample *sample, const struct copy *copy)
{
    transfer(sample, copy, true);
}

static uint64_t guard_offset(const struct copy *copy, enum side side)
{
    return side == FRONT ? 0 : copy->guard + copy->storage->size;
}

static void fill_words(uint8_t *bytes, uint64_t size, uint64_t word)
{
    for (uint64_t i = 0; i < bitmap_size(size); i++) ((uint64_t *)bytes)[i] = word;
}

/* The pattern keeps step with the buffer's elements. */
static void draw_guard(const struct copy *copy, enum side side, uint8_t *bytes)
{
    unsigned shift = 8 * (guard_offset(copy, side) % 8);
    fill_words(bytes, copy->guard, copy->guard_pattern >> shift | copy->guard_pattern << (-shift & 63));
    uint64_t zeros = smaller(copy->filling.zeros[side], copy->guard);
    memset(side == FRONT ? bytes + copy->guard - zeros : bytes, 0, zeros);
}

/* What it held before the launch. */
void read_input(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to)
{
    if (copy->input) memcpy(to, copy->input + offset, 8 * bitmap_size(size));
    else read_own(sample, copy, offset, size, to);
}

/* Puts into the first piece what the copy is to hold before a run. */
void draw_piece(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size)
{
    uint64_t pattern = copy->filling.unwritten ? copy->unwritten_pattern : 0;
    uint64_t *words = (uint64_t *)sample->pieces[0];
    if (!copy->has_input) {
        fill_words(sample->pieces[0], size, pattern);
        return;
    }
    read_input(sample, copy, offset, size, words);
    if (!copy->unwritten) return;
    const uint8_t *bits = copy->unwritten + offset / 8;
    for (uint64_t start = 0, count = bitmap_size(size); start < count; start += RUN) {
        uint64_t end = smaller(start + RUN, count);
        uint8_t any = 0;
        uint8_t all = 0xFF;
        for (uint64_t i = start; i < end; i++) any |= bits[i], all &= bits[i];
        if (all == 0xFF) fill_words((uint8_t *)(words + start), 8 * (end - start), pattern);
        else if (any)
            for (uint64_t i = start; i < end; i++) words[i] ^= (words[i] ^ pattern) & bytes_of_bits(bits[i]);
    }
}

void load_copy(struct sample *sample, const struct copy *copy)
{
    bool is_as_own = !copy->unwritten && !copy->input;
    if (is_as_own && !sample->failed) transfer(sample, copy, false);
    for (uint64_t at = 0; !is_as_own && at < copy->storage->size; at += copy->piece) {
        uint64_t size = smaller(copy->piece, copy->storage->size - at);
        if (copy->has_input || !at) draw_piece(sample, copy, at, size);
        store(sample, copy, copy->guard + at, size, sample->pieces[0]);
    }
    for (enum side side = FRONT; copy->guard && side <= BACK; side++) {
        draw_guard(copy, side, sample->pieces[0]);
        if (image_of(copy)) memcpy(copy->pages + guard_offset(copy, side), sample->pieces[0], copy->guard);
        else store(sample, copy, guard_offset(copy, side), copy->guard, sample->pieces[0]);
    }
}

/* How far from the buffer the farthest changed byte lies. */
uint64_t reach_into_guard(struct sample *sample, const struct copy *copy, enum side side)
{
    uint8_t *drawn = sample->pieces[0];
    uint8_t *found = sample->pieces[1];
    uint64_t reach = copy->guard;
    if (!reach) return 0;
    draw_guard(copy, side, drawn);
    if (image_of(copy)) found = copy->pages + guard_offset(copy, side);
    else fetch(sample, copy->whole, NULL, guard_offset(copy, side), copy->guard, found);
    if (sample->failed || !memcmp(drawn, found, copy->guard)) return 0;
    for (;; reach--) {
        uint64_t at = side == FRONT ? copy->guard - reach : reach - 1;
        if (drawn[at] != found[at]) return reach;
    }
}

/* The driver may give the same memory to the program next. It must not find a pattern there, which would change
 * what a faulty program does, and hide that fault from the next trial. */
void wipe_copy(struct sample *sample, const struct copy *copy)
{
    uint64_t whole = copy->storage->size;
    if (copy->pages) return;
    memset(sample->pieces[0], 0, larger(copy->piece, copy->guard));
    for (uint64_t at = 0; copy->unwritten && at < whole; at += copy->piece)
        store(sample, copy, copy->guard + at, smaller(copy->piece, whole - at), sample->pieces[0]);
    for (enum side side = FRONT; copy->guard && side <= BACK; side++)
        store(sample, copy, guard_offset(copy, side), copy->guard, sample->pieces[0]);
}
