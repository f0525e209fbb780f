#include "harness.h"

#include "distance.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 3 };

int me, processes;
struct buffers buffers;

static const struct platform *platform;
static const char *running;
static char timeout_line[128];

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_nanoseconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static int by_value(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

void report_figure(const char *figure, double value)
{
    if (me == 0)
        printf("result %s/%s %.6g\n", running, figure, value);
}

static void report(const char *outcome)
{
    printf("result %s %s\n", running, outcome);
    fflush(stdout);
}

void require(bool right_answer)
{
    if (right_answer)
        return;
    report("wrong");
    _exit(EXIT_FAILURE);
}

static void time_out(int signal_number)
{
    (void)signal_number;
    ssize_t ignored = write(STDOUT_FILENO, timeout_line, strlen(timeout_line));
    (void)ignored;
    _exit(EXIT_FAILURE);
}

static double time_once(const struct kernel *kernel, long count)
{
    platform->barrier();
    double start = nanoseconds();
    kernel->repeat(count);
    double elapsed = nanoseconds() - start;
    platform->barrier();
    return elapsed;
}

/* Finds how many operations fill a sample. The first call is left out of it, because it makes
 * connections and faults pages in. */
static long calibrate(const struct kernel *kernel, double sample_time)
{
    time_once(kernel, 1);
    long count = 1;
    /* Twice long enough, because once may have been an interruption. */
    for (int long_enough = 0; long_enough < 2;) {
        double scale = sample_time / time_once(kernel, count);
        long_enough = platform->from_process_0(scale < 2) ? long_enough + 1 : 0;
        count = platform->from_process_0(1 + (long)((double)count * (scale < 16 ? scale : 16)));
    }
    return count;
}

static void take_samples(const struct kernel *kernel, double seconds, FILE *outcome)
{
    long count = calibrate(kernel, seconds * 1e9 / (SAMPLES + 2));
    double before = distance_now();
    for (int i = 0; i < SAMPLES; i++) {
        double time = time_once(kernel, count) / (double)count, after = distance_now();
        fprintf(outcome, "%s%.6g@%.0f@%.0f", i > 0 ? "," : "", time, before, after);
        before = after;
    }
}

static void *zeroed_buffer(void)
{
    void *block = platform->allocate(buffers.bytes);
    if (block == NULL) {
        fprintf(stderr, "no memory for %s\n", running);
        _exit(EXIT_FAILURE);
    }
    return memset(block, 0, buffers.bytes);
}

static void measure(const struct kernel *kernel, double seconds, FILE *outcome)
{
    if (kernel->once != NULL) {
        platform->barrier();
        double before = kernel->has_distance ? distance_now() : 0;
        fprintf(outcome, "%.6g", kernel->once(buffers.bytes));
        if (kernel->has_distance) {
            platform->barrier();
            fprintf(outcome, "@%.0f@%.0f", before, distance_now());
        }
        return;
    }
    buffers.source = zeroed_buffer();
    buffers.dest = zeroed_buffer();
    platform->barrier();
    if (kernel->prepare != NULL)
        kernel->prepare();
    take_samples(kernel, seconds, outcome);
    platform->release(buffers.dest, buffers.bytes);
    platform->release(buffers.source, buffers.bytes);
}

static const struct kernel *find_kernel(const char *name, size_t length)
{
    for (const struct kernel *const *table = platform->tables; *table != NULL; table++)
        for (const struct kernel *kernel = *table; kernel->name != NULL; kernel++)
            if (strlen(kernel->name) == length && strncmp(kernel->name, name, length) == 0)
                return kernel;
    return NULL;
}

static void run_kernel(double seconds)
{
    size_t length = strcspn(running, ":");
    buffers.bytes =
        running[length] == ':' ? strtoul(running + length + 1, NULL, 10) : WINDOW * sizeof(long);
    const struct kernel *kernel = find_kernel(running, length);
    char outcome[SAMPLES * 64] = "absent";
    if (kernel != NULL) {
        FILE *stream = fmemopen(outcome, sizeof outcome, "w");
        measure(kernel, seconds, stream);
        fclose(stream);
    }
    platform->barrier();
    if (me == 0)
        report(outcome);
}

void run_kernels(const struct platform *chosen, int argc, char **argv)
{
    platform = chosen;
    distance_start();
    signal(SIGALRM, time_out);
    if (argc < 4)
        return;
    unsigned limit = (unsigned)strtoul(argv[2], NULL, 10);
    for (int i = 3; i < argc; i++) {
        running = argv[i];
        snprintf(timeout_line, sizeof timeout_line, "result %s timeout\n", running);
        alarm(limit);
        run_kernel(strtod(argv[1], NULL));
    }
    /* A library that hangs on its way out is ended too. */
    alarm(1 + limit / 4);
    timeout_line[0] = '\0';
}
