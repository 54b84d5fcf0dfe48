/* Follows buffers and images: how they lie within each other, and which of their bytes were never written.
 * An object that is not described here is never copied, and a launch that takes one is not checked. */

#include "checker.h"

static _Atomic bool sees_every_write = true;

void distrust_unwritten(void)
{
    sees_every_write = false;
}

/* NULL for any other handle. */
struct storage *hold_storage(const void *handle)
{
    lock();
    struct storage *storage = find_record(STORAGE_RECORD, handle);
    if (storage) storage->record.references++;
    unlock();
    return storage;
}

void drop_storage(struct storage *storage)
{
    lock();
    while (storage && --storage->record.references == 0) {
        struct storage *root = storage->root == storage ? NULL : storage->root;
        remove_record(&storage->record);
        free(storage->unwritten);
        free(storage);
        storage = root;
    }
    unlock();
}

static void mark_all_written(struct storage *root)
{
    free(root->unwritten);
    root->unwritten = NULL;
    root->untouched = false;
}

/* False where it has none: all is written, or counts as written for want of room. */
static bool need_bitmap(struct storage *root, bool even_if_written)
{
    if (root->unwritten || !(root->untouched || even_if_written)) return root->unwritten != NULL;
    uint64_t size = bitmap_size(root->size);
    root->unwritten = root->size <= settings.budget ? calloc(size, 1) : NULL;
    root->unwritten_count = root->untouched ? root->size : 0;
    if (root->unwritten && root->untouched) {
        memset(root->unwritten, 0xFF, size);
        root->unwritten[size - 1] >>= -root->size % 8;
    }
    root->untouched = false;
    return root->unwritten != NULL;
}

static void set_bits(struct storage *root, uint64_t index, uint8_t which, uint8_t bits)
{
    uint8_t old = root->unwritten[index];
    uint8_t new = (old & ~which) | (bits & which);
    if (new == old) return;
    root->unwritten_count += (uint64_t)count_bits(new) - count_bits(old);
    root->unwritten[index] = new;
}

/* Which bits of a bitmap's byte stand for bytes before `end`. */
static uint8_t bits_before(uint64_t index, uint64_t end)
{
    return end >= 8 * index + 8 ? 0xFF : (uint8_t)((1u << end % 8) - 1);
}

void mark_written(struct storage *storage, uint64_t offset, uint64_t size)
{
    struct storage *root = storage->root;
    uint64_t start = smaller(storage->offset + offset, root->size);
    uint64_t end = start + smaller(size, root->size - start);
    if (end - start == root->size) mark_all_written(root);
    if (start == end || !need_bitmap(root, false)) return;
    for (uint64_t index = start / 8; 8 * index < end; index++)
        set_bits(root, index, bits_before(index, end) & (index == start / 8 ? 0xFF << start % 8 : 0xFF), 0);
    if (!root->unwritten_count) mark_all_written(root);
}

/* Whether its bytes are the root's from a whole byte of the bitmap on. An image of a buffer has a pitch. */
static bool has_own_bits(const struct storage *storage)
{
    return storage->offset % 8 == 0 && (storage->root == storage || !storage->image_type);
}

/* A bitmap for the caller to free; NULL if every byte was written. */
uint8_t *unwritten_bits(const struct storage *storage, uint64_t *count)
{
    const struct storage *root = storage->root;
    uint64_t size = bitmap_size(storage->size);
    *count = 0;
    lock();
    bool has_any = sees_every_write && has_own_bits(storage) && (root->untouched || root->unwritten);
    uint8_t *bits = has_any ? malloc(size) : NULL;
    if (bits) {
        if (root->untouched) memset(bits, 0xFF, size);
        else memcpy(bits, root->unwritten + storage->offset / 8, size);
        bits[size - 1] &= bits_before(size - 1, storage->size);
        if (root->untouched) *count = storage->size;
        for (uint64_t i = 0; !root->untouched && i < size; i++) *count += count_bits(bits[i]);
    }
    unlock();
    if (*count) return bits;
    free(bits);
    return NULL;
}

/* Only an image of whole channels gives back every bit that was put into it. */
static bool keeps_every_bit(const struct storage *storage)
{
    cl_uint order = storage->format.image_channel_order;
    cl_uint type = storage->format.image_channel_data_type;
    bool is_packed = (type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010) || type > CL_FLOAT;
    return !storage->image_type || (order <= CL_LUMINANCE && !is_packed);
}

static bool may_have_unwritten(const struct storage *storage)
{
    const struct storage *root = storage->root;
    return has_own_bits(storage) && keeps_every_bit(storage) && !root->host && !root->is_written_unseen;
}

/* Between buffers, once the target has been marked as written. */
void carry_unwritten(struct storage *to, uint64_t to_offset, struct storage *from, uint64_t from_offset, uint64_t size)
{
    if (!may_have_unwritten(to) || !need_bitmap(from->root, false) || !need_bitmap(to->root, true)) return;
    for (uint64_t done = 0, step; done < size; done += step) {
        uint64_t source = from->offset + from_offset + done;
        uint64_t target = to->offset + to_offset + done;
        step = smaller(size - done, 8 - larger(source % 8, target % 8));
        uint8_t which = (uint8_t)(((1u << step) - 1) << target % 8);
        set_bits(to->root, target / 8, which, (uint8_t)(from->root->unwritten[source / 8] >> source % 8 << target % 8));
    }
    if (!to->root->unwritten_count) mark_all_written(to->root);
}

void set_unwritten_bits(struct storage *storage, const uint8_t *bits)
{
    struct storage *root = storage->root;
    uint64_t size = bitmap_size(storage->size);
    bool has_any = bits && (bits[0] || memcmp(bits, bits + 1, size - 1));
    lock();
    if (has_any && may_have_unwritten(storage) && need_bitmap(root, true))
        for (uint64_t i = 0; i < size; i++)
            set_bits(root, storage->offset / 8 + i, bits_before(i, storage->size), bits[i]);
    else
        mark_written(storage, 0, storage->size);
    unlock();
}

/* ---- Making and releasing */

static bool describe_image(cl_mem image, struct storage *known)
{
    const struct dispatch *next = driver(image);
    size_t layers = 0;
    cl_uint levels = 0;
    next->clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof known->format, &known->format, NULL);
    next->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof known->pixel, &known->pixel, NULL);
    next->clGetImageInfo(image, CL_IMAGE_WIDTH, sizeof(size_t), &known->extent[0], NULL);
    next->clGetImageInfo(image, CL_IMAGE_HEIGHT, sizeof(size_t), &known->extent[1], NULL);
    next->clGetImageInfo(image, CL_IMAGE_DEPTH, sizeof(size_t), &known->extent[2], NULL);
    next->clGetImageInfo(image, CL_IMAGE_ARRAY_SIZE, sizeof layers, &layers, NULL);
    next->clGetImageInfo(image, CL_IMAGE_NUM_MIP_LEVELS, sizeof levels, &levels, NULL);
    if (known->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY) known->extent[1] = layers;
    if (known->image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY) known->extent[2] = layers;
    for (int i = 1; i < 3; i++) known->extent[i] = larger(known->extent[i], 1);
    known->size = known->pixel * known->extent[0] * known->extent[1] * known->extent[2];
    return levels <= 1 && known->format.image_channel_order <= CL_ABGR; /* the rest are vendors', as planar ones */
}

static bool describe(cl_mem memory, struct storage *known)
{
    const struct dispatch *next = driver(memory);
    cl_uint type = 0;
    next->clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
    next->clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof known->flags, &known->flags, NULL);
    if (type != CL_MEM_OBJECT_BUFFER) {
        known->image_type = type;
        return type && describe_image(memory, known) && known->size;
    }
    next->clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof known->size, &known->size, NULL);
    known->pixel = known->extent[1] = known->extent[2] = 1;
    known->extent[0] = known->size;
    return known->size;
}

/* A property, or a vendor's flag, may bring in memory that others write. */
static cl_mem follow(cl_mem made, const cl_properties *properties, void *host, cl_mem parent, uint64_t offset)
{
    if (!made) return NULL;
    struct storage known = {0};
    bool is_described = describe(made, &known) && !(properties && *properties) && known.flags >> 16 == 0;

    lock();
    struct storage *outer = parent ? find_record(STORAGE_RECORD, parent) : NULL;
    if (outer && known.image_type) {
        mark_all_written(outer->root);
        outer->root->is_written_unseen = true;
    }
    is_described &= outer || !parent;
    struct storage *storage = is_described ? new_record(STORAGE_RECORD, made, sizeof known) : NULL;
    if (storage) {
        known.record = storage->record;
        known.root = outer ? outer->root : storage;
        known.offset = outer ? outer->offset + offset : 0;
        known.host = known.flags & CL_MEM_USE_HOST_PTR ? (uintptr_t)host : 0;
        known.untouched = !outer && !host && keeps_every_bit(&known);
        *storage = known;
        if (outer) outer->root->record.references++;
    }
    unlock();
    return made;
}

static cl_mem create_buffer(cl_context context, cl_bitfield flags, size_t size, void *host, cl_int *status_out)
{
    return follow(traced.clCreateBuffer(context, flags, size, host, status_out), NULL, host, NULL, 0);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_properties *properties,
                                            cl_bitfield flags, size_t size, void *host, cl_int *status_out)
{
    cl_mem made = traced.clCreateBufferWithProperties(context, properties, flags, size, host, status_out);
    return follow(made, properties, host, NULL, 0);
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_bitfield flags, cl_uint type, const void *region,
                                cl_int *status_out)
{
    cl_mem made = traced.clCreateSubBuffer(buffer, flags, type, region, status_out);
    return follow(made, NULL, NULL, buffer, made ? *(const size_t *)region : 0);
}

static cl_mem create_image(cl_context context, cl_bitfield flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host, cl_int *status_out)
{
    cl_mem made = traced.clCreateImage(context, flags, format, description, host, status_out);
    return follow(made, NULL, host, made ? description->buffer : NULL, 0);
}

static cl_mem create_image_with_properties(cl_context context, const cl_properties *properties, cl_bitfield flags,
                                           const cl_image_format *format, const cl_image_desc *description,
                                           void *host, cl_int *status_out)
{
    cl_mem made = traced.clCreateImageWithProperties(context, properties, flags, format, description, host,
                                                     status_out);
    return follow(made, properties, host, made ? description->buffer : NULL, 0);
}

static cl_mem create_image_2d(cl_context context, cl_bitfield flags, const cl_image_format *format, size_t width,
                              size_t height, size_t row_pitch, void *host, cl_int *status_out)
{
    cl_mem made = traced.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status_out);
    return follow(made, NULL, host, NULL, 0);
}

static cl_mem create_image_3d(cl_context context, cl_bitfield flags, const cl_image_format *format, size_t width,
                              size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                              cl_int *status_out)
{
    cl_mem made = traced.clCreateImage3D(context, flags, format, width, height, depth, row_pitch, slice_pitch,
                                         host, status_out);
    return follow(made, NULL, host, NULL, 0);
}

static cl_int retain_mem_object(cl_mem memory)
{
    hold_storage(memory);
    return traced.clRetainMemObject(memory);
}

static cl_int release_mem_object(cl_mem memory)
{
    lock();
    struct storage *storage = find_record(STORAGE_RECORD, memory);
    unlock();
    drop_storage(storage);
    return traced.clReleaseMemObject(memory);
}

void check_storage(struct dispatch *hooks)
{
    hooks->clCreateBuffer = create_buffer;
    hooks->clCreateBufferWithProperties = create_buffer_with_properties;
    hooks->clCreateSubBuffer = create_sub_buffer;
    hooks->clCreateImage = create_image;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
    hooks->clRetainMemObject = retain_mem_object;
    hooks->clReleaseMemObject = release_mem_object;
}
