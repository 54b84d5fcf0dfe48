/* Native memory latency: follows pointers through the 64-byte lines of a set, in one random cycle.
 * Takes sizes in bytes, and prints the nanoseconds of a step for each. For benchmarks/latency.py. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE (2 << 20)
#define SAMPLES 8

typedef struct line { struct line *next; char rest[56]; } line;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static double chase(size_t bytes)
{
    size_t count = bytes / sizeof(line), whole = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    line *lines = aligned_alloc(HUGE_PAGE, whole);
    if (!lines) exit(1);
#ifdef MADV_HUGEPAGE
    madvise(lines, whole, MADV_HUGEPAGE); /* as cltop's buffers on a CPU are */
#endif
    for (size_t i = 0; i < count; i++) lines[i].next = lines + i;
    for (size_t i = count - 1; i > 0; i--) { /* Sattolo's shuffle leaves a single cycle */
        line *other = lines + random() % i, *next = other->next;
        other->next = lines[i].next;
        lines[i].next = next;
    }
    line *volatile place = lines;
    double best = 1e9;
    for (size_t steps = 1024, samples = 0; samples < SAMPLES;) {
        line *at = place;
        double start = now();
        for (size_t i = 0; i < steps; i++) at = at->next;
        place = at;
        double seconds = now() - start;
        if (seconds < 0.004) steps *= 2;
        else if (samples++, seconds / steps * 1e9 < best) best = seconds / steps * 1e9;
    }
    free(lines);
    return best;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) printf("%.3f\n", chase(strtoull(arguments[i], NULL, 10)));
}
