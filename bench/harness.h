/* The timing loop that measure (OpenSHMEM) and floor (no library) share.
 *
 *   PROGRAM SECONDS LIMIT KERNEL[:BYTES]...
 *
 * Each kernel is timed for about SECONDS. Process 0 prints "result KERNEL[:BYTES] OUTCOME", where
 * OUTCOME is "absent" or a comma-separated list of samples. A sample is nanoseconds per operation,
 * then optionally "@BEFORE@AFTER" from distance.h. A process that sees a wrong answer, or spends
 * LIMIT seconds in one kernel, prints "wrong" or "timeout" as the outcome and exits.
 *
 * A kernel that times itself says what its number and its sample mean, and may report further
 * figures, as "result KERNEL[:BYTES]/FIGURE VALUE". */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* Every process calls a kernel's function. One-sided kernels work on process 0 only. */
struct kernel {
    const char *name;
    void (*repeat)(long count);    /* does count operations */
    double (*once)(size_t number); /* instead of repeat: times itself, and returns the sample */
    void (*prepare)(void);         /* optional and untimed */
    bool has_distance; /* for once: its sample depends on distance, as those of repeat do */
};

/* Each buffer holds the kernel's BYTES, is remotely accessible, and starts zeroed and resident. */
struct buffers {
    size_t bytes;
    void *source, *dest;
};

/* What the harness needs from the program. */
struct platform {
    const struct kernel *const *tables; /* ends with NULL, and each table with a nameless kernel */
    void (*barrier)(void);
    long (*from_process_0)(long value);
    void *(*allocate)(size_t bytes);
    void (*release)(void *block, size_t bytes);
};

enum {
    PAGE = 4096,
    WINDOW = 1024, /* words that a stream of small operations cycles through; a power of two */
    STRIDE = 2,    /* of the strided put's destination */
};

extern int me, processes;
extern struct buffers buffers;

void run_kernels(const struct platform *platform, int argc, char **argv);
void require(bool right_answer);
double nanoseconds(void);
double cpu_nanoseconds(void);                         /* of all the threads of this process */
void report_figure(const char *figure, double value); /* that of process 0 counts */
double median(double *values, size_t count);          /* sorts them */

/* A random word of a table whose length is a power of two, at two instructions' cost. */
static inline size_t random_word(unsigned long *state, size_t words)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return (*state >> 32) & (words - 1);
}

/* The first word of each page once, in an order that defeats read-ahead. */
static inline size_t scattered_page(size_t n, size_t pages)
{
    return (n * 12347 & (pages - 1)) * (PAGE / sizeof(long));
}

#endif
