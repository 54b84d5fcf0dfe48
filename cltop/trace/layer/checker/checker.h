/* The checker of `cltop check`: a second table of hooks, on top of the trace's. It is compiled in only for a check.
 * This header says what each file offers the others. docs/architecture.md has the reasons for three rules:
 *
 * 1. The program's memory objects are never wrapped, and are written only with the result of its own launch.
 * 2. One launch has the turn at a time, and is waited for. "In turn" marks what needs that.
 * 3. What the checker cannot follow counts as written, and a launch that it cannot copy runs as it is. */

#pragma once

#include "../layer.h"
#include "notes.h"
#include "opencl_memory.h"

/* ---- hooks.c */

extern struct dispatch traced; /* the hooks below ours. The checker's own commands go to `driver`, uncounted. */

extern struct settings {
    uint64_t budget;
    bool every_launch;
    char *kernels; /* each between spaces; NULL for all */
} settings;

/* ---- storage.c: the program's memory objects, and which of their bytes were never written */

struct storage {
    struct record record;
    struct storage *root; /* itself, or what it is a sub-buffer or an image of */
    uint64_t offset, size;
    uintptr_t host; /* of a root that uses the program's memory */
    cl_bitfield flags;

    cl_uint image_type; /* 0 for a buffer, which is one row of bytes */
    cl_image_format format;
    size_t pixel, extent[3]; /* the layers of an array are its last dimension */

    /* Of a root. Locked. */
    bool untouched;
    bool is_written_unseen; /* through an image of it, whose pitch is the driver's */
    uint8_t *unwritten; /* a bit for each byte, while some are and some are not */
    uint64_t unwritten_count;
    bool spoiled; /* it holds the output of a faulty launch, or something made from that */
    uint8_t finite_as; /* a `finite_mark`, if its floats were seen finite or have since been made from only such */
};

static inline uint64_t bitmap_size(uint64_t bytes) { return (bytes + 7) / 8; }

struct storage *hold_storage(const void *handle);
void drop_storage(struct storage *storage);
void mark_written(struct storage *storage, uint64_t offset, uint64_t size); /* locked */
void carry_unwritten(struct storage *to, uint64_t to_offset, struct storage *from, uint64_t from_offset,
                     uint64_t size); /* locked */
uint8_t *unwritten_bits(const struct storage *storage, uint64_t *count);
void set_unwritten_bits(struct storage *storage, const uint8_t *bits);
void distrust_unwritten(void);

/* ---- syntax.c: as much of OpenCL C as can be told without a preprocessor */

struct text {
    const char *start, *end;
};

static inline size_t length(struct text text) { return (size_t)(text.end - text.start); }

struct outline;

char *without_comments(const char *source, size_t size);
struct text next_word(struct text *rest);
bool is_word(struct text text, const char *word);
struct outline *outline_of(const char *source);
void free_outline(struct outline *outline);
bool may_use(const struct outline *outline, const char *kernel, const char *prefix);
bool may_keep_state(const struct outline *outline, const char *kernel);
struct text parameters_of(const struct outline *outline, const char *kernel);
struct text meaning_of(const struct outline *outline, struct text name);

/* ---- sources.c: what is known of each program's code */

struct source {
    struct record record; /* its kernels hold references too */
    char *given;          /* without comments */
    char *built;          /* that, with its options' macros and its includes */
    struct outline *outline;
    _Atomic uint32_t kernel_count;
};

/* Lines in a `built` text, so that they pass through a link with it. */
#define LACKS_A_FILE "#pragma cltop lacks a file\n"
#define ALLOWS_VARIABLES "#pragma cltop allows variables\n" /* OpenCL C 1, the default, has none that outlast a launch */

struct source *hold_source(cl_program program);
void drop_source(struct source *source);

/* ---- arguments.c and signatures.c: kernel objects */

struct number_type {
    enum number_kind kind;
    uint8_t size, lanes;
};

/* Under which reading a buffer can be called finite. 0 for integers, which have no other state. */
static inline uint8_t finite_mark(struct number_type number)
{
    return number.kind == FLOATING ? number.size : number.kind == UNTYPED;
}

struct parameter {
    char name[48], type[32];
    struct number_type number;
    bool takes_buffer;
};

struct argument {
    enum holds holds;
    bool is_nonfinite; /* a value, or any part of it */
    size_t size;
    union {
        cl_mem memory;
        uint8_t bytes[8];
    };
    uint8_t *long_value; /* one of more bytes */
};

struct subject {
    struct record record;
    char *name;
    uint64_t key, program_key;
    cl_program program;
    struct source *source; /* NULL for a binary */
    bool reaches_shared_memory;
    cl_uint count;
    struct argument *arguments;

    /* From its first launch on. In turn. */
    struct parameter *parameters;
    bool is_studied, may_print, keeps_state;
    enum verity atomics;
};

struct subject *subject_for(cl_kernel kernel);
void note_pointer(cl_kernel kernel, cl_uint index);
void study_kernel(struct subject *subject, cl_device_id device);

/* ---- formats.c and binaries.c: what a program's binary tells. In turn. */

struct traits {
    enum verity variables, atomics;
};

struct traits traits_of_binary(struct text binary);
enum verity variables_in_program(const struct subject *subject, cl_device_id device);
enum verity atomics_by_binary(const struct subject *subject, cl_device_id device);

/* ---- events.c */

bool queue_may_await_program(void);
void expect_unseen_waits(void);
void leave_callbacks_to_parent(void);

/* ---- flushing.c */

void flush_queues_besides(cl_command_queue awaited);
void leave_queues_to_parent(void);

/* ---- printing.c */

struct listener;

struct listener *start_listening(void);
bool stop_listening(struct listener *listener);

/* ---- turns.c: every launch */

struct launch_call {
    cl_command_queue queue;
    cl_kernel kernel;
    bool is_task;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
};

struct turn {
    const struct launch_call *call;
    const struct queue *queue;
    struct subject *subject;
    struct tally *tally;
    cl_event event; /* for the program */
    bool has_run;   /* the program's memory has the result, or will never have one; */
    cl_int status;  /* and this is its answer */
};

/* Some drivers find room only when a command runs. To find none is no fault of the kernel's. */
static inline bool wants_room(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

cl_int launch_with(struct turn *turn, const cl_mem *stand_ins, enum stage stage);
void lock_arguments(void);
void unlock_arguments(void);
void leave_turn_to_parent(void);

/* ---- sampling.c. In turn. */

bool is_chosen(const struct subject *subject);
bool is_sampled(const struct turn *turn);

/* ---- notes.c */

struct tally *tally_for(const struct subject *subject);
void note_launch(const struct turn *turn); /* this and the next two in turn */
void note_stage(enum stage stage);
void raise_alarm(const struct turn *turn, struct finding finding);
const struct noted_launch *launch_underway(void);
const struct noted_device *device_underway(void);
void leave_notes_to_parent(void);

static inline bool has_shown(const struct tally *tally, enum problem problem) { return tally->problems >> problem & 1; }

/* ---- pages.c */

uint8_t *host_memory(uint64_t size);
void free_host_memory(uint8_t *memory, uint64_t size);
uint8_t *take_block(uint64_t size);
void give_back_block(uint8_t *block);

/* ---- copies.c: a launch's arguments, copied. All that follows is in turn. */

enum side { FRONT, BACK };

/* What a run on the copies finds in never-written bytes and in the guards: zeros, or else a pattern. */
struct filling {
    bool unwritten;
    uint64_t zeros[2]; /* how much of each guard, from the buffer outwards */
};

struct nonfinite {
    uint64_t count, first; /* the place is a byte's */
    bool is_credible;      /* they are floats by their type, or lie among what looks like floats */
};

/* One buffer or image. Arguments that lie within another share its copy. */
struct copy {
    struct storage *storage;
    cl_mem own;
    cl_uint place; /* of the argument */
    struct number_type number;

    bool has_input;     /* some of it was written before the launch */
    uint8_t *input;     /* those bytes, once the program's own object no longer has them */
    uint8_t *unwritten; /* a bit for each of them; NULL if all were written */
    bool spoiled;
    uint8_t finite_as;

    cl_mem whole; /* of a buffer, with both guards */
    cl_mem backing;
    uint8_t *pages; /* the checker's, if it lies in such, from the front guard on */
    uint64_t guard, piece;
    uint64_t unwritten_pattern, guard_pattern;
    struct filling filling;

    uint8_t *ignored; /* a bit for each byte that says nothing of the kernel */
    uint64_t reach[2]; /* of writes into each guard */
    bool changed, differs, stays_in_part;
    struct nonfinite before, after;
};

struct sample {
    struct turn *turn;
    cl_command_queue queue;
    const struct dispatch *next;
    struct copy *copies;
    cl_uint count;
    struct storage **storages; /* for each argument; NULL for one that is no memory */
    cl_mem *stand_ins;         /* likewise */
    uint8_t *pieces[2];
    uint64_t largest_piece;
    cl_mem staging;
    struct capture *capture; /* NULL unless it is being captured */
    uint64_t bytes; /* that it takes of the budget */
    bool is_finite; /* before and after the launch */
    bool failed; /* the driver refused something, so nothing more is done or concluded */
};

static inline uint64_t in_whole_numbers(const struct copy *copy, uint64_t bytes)
{
    uint64_t size = larger(copy->number.size, 1);
    return (bytes + size - 1) / size * size;
}

struct number_type number_of(const struct storage *storage, const struct parameter *parameter);
struct copy *copy_around(const struct sample *sample, const struct storage *storage);
enum omission take_sample(struct sample *sample, struct turn *turn);
void keep_input(struct sample *sample, struct copy *copy, bool from_copy);
void release_sample(struct sample *sample);

/* ---- contents.c: moving their bytes */

uint64_t piece_size(const struct storage *storage);
void read_own(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to);
void read_copy(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to);
void read_input(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size, void *to);
void draw_piece(struct sample *sample, const struct copy *copy, uint64_t offset, uint64_t size);
void load_copy(struct sample *sample, const struct copy *copy);
uint64_t reach_into_guard(struct sample *sample, const struct copy *copy, enum side side);
void copy_back(struct sample *sample, const struct copy *copy);
void wipe_copy(struct sample *sample, const struct copy *copy);

/* ---- patterns.c */

uint64_t repeated(uint64_t value, unsigned size);
void choose_patterns(struct copy *copy, cl_uint index);

/* A word of eight bytes goes with one byte of a bitmap. */
static inline uint64_t bytes_of_bits(uint8_t bits)
{
    uint64_t spread = bits * 0x0101010101010101u & 0x8040201008040201u;
    return ((spread + 0x7F7F7F7F7F7F7F7Fu) >> 7 & 0x0101010101010101u) * 0xFF;
}

static inline uint8_t nonzero_bytes(uint64_t word)
{
    uint64_t tops = (word | ((word & 0x7F7F7F7F7F7F7F7Fu) + 0x7F7F7F7F7F7F7F7Fu)) & 0x8080808080808080u;
    return (uint8_t)((tops >> 7) * 0x0102040810204080u >> 56);
}

/* Most are all or none, and the built-in function is a call where the processor may lack its instruction. */
static inline unsigned count_bits(uint8_t bits)
{
    return bits == 0xFF ? 8 : bits ? (unsigned)__builtin_popcount(bits) : 0;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the checker needs a little-endian system");

/* ---- results.c: what a launch has written */

struct difference {
    const struct copy *copy; /* the first that differs; NULL if none does */
    uint64_t count, first;
    bool is_coarse; /* more than the last digits of floats, in any of them */
};

struct difference compare_results(struct sample *sample);
struct difference compare_on_zeros(struct sample *sample);
void find_changes(struct sample *sample);
void count_nonfinite_in_copies(struct sample *sample);
void ignore_what_stayed(struct sample *sample);
struct difference heed_what_was_written(struct sample *sample);
uint64_t digest_of_copies(struct sample *sample);

/* ---- numbers.c */

void count_nonfinite(const struct copy *copy, uint64_t offset, uint64_t size, const uint8_t *bytes,
                     const uint8_t *skipped, struct nonfinite *found);
bool differ_by_rounding(struct number_type number, uint64_t word, uint64_t other);
void report_nan(struct sample *sample);
bool is_plainly_nonfinite(const uint8_t *bytes, uint64_t size);

/* ---- trial.c and experiments.c */

enum omission check_launch(struct turn *turn);
void fill_all(struct sample *sample, bool unwritten, bool guards);
void run_on_copies(struct sample *sample, enum stage stage);
void report(struct sample *sample, const struct copy *copy, struct finding finding);
void report_unrepeatable(struct sample *sample, struct difference difference);
void explain(struct sample *sample, struct difference difference);

/* ---- store.c, recipes.c and capture.c: launches that cltop may run again */

bool start_capturing(void);
void capture_recipes(struct dispatch *hooks);
void begin_capture(struct sample *sample);
void capture_outputs(struct sample *sample);
void end_capture(struct sample *sample);

/* ---- Each file puts its own calls into a table. */

void check_arguments(struct dispatch *hooks);
void check_events(struct dispatch *hooks);
void check_extensions(struct dispatch *hooks);
void check_flushing(struct dispatch *hooks);
void check_sources(struct dispatch *hooks);
void check_storage(struct dispatch *hooks);
void check_turns(struct dispatch *hooks);
void check_writes(struct dispatch *hooks);
