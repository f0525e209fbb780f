/* A non-blocking sum that has to advance by itself, because every PE sleeps once it has begun. */
#include "kernels.h"

#include <shmemx.h>
#include <unistd.h>

enum { TRIES = 21 }; /* driver/rows.py names this number */

struct sum {
    double *dest, *source;
    size_t count;
    double turn; /* in every contribution, so that no result passes for a later one */
};

static void prepare(struct sum *sum)
{
    sum->turn++;
    for (size_t i = 0; i < sum->count; i++)
        sum->source[i] = sum->turn + (double)i + me;
    shmem_barrier_all();
}

static void check(const struct sum *sum)
{
    for (size_t i = 0; i < sum->count; i++)
        require(sum->dest[i] == processes * (sum->turn + (double)i + (processes - 1) / 2.0));
}

/* The slowest PE's median. */
static double time_blocking(struct sum *sum)
{
    static double time;
    double times[TRIES];
    for (int i = 0; i < TRIES; i++) {
        prepare(sum);
        double start = nanoseconds();
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, sum->dest, sum->source, sum->count);
        times[i] = nanoseconds() - start;
        check(sum);
    }
    time = median(times, TRIES);
    shmem_double_max_reduce(SHMEM_TEAM_WORLD, &time, &time, 1);
    return time;
}

/* Returns whether the first test found the sum finished on every PE. A test might do the work
 * itself, so the time in the library counts too. */
static bool sleep_through(struct sum *sum, double duration, double *in_library)
{
    shmemx_req_h request;
    prepare(sum);
    double start = nanoseconds();
    shmemx_double_sum_reduce_nb(SHMEM_TEAM_WORLD, sum->dest, sum->source, sum->count, &request);
    double started = nanoseconds();
    usleep((useconds_t)(duration / 1000));
    double woken = nanoseconds();
    shmemx_req_test(&request);
    bool finished = request == SHMEMX_REQ_INVALID;
    if (!finished)
        shmemx_req_wait(&request);
    double spent = started - start + nanoseconds() - woken;
    check(sum);
    *in_library = sum_on_pe_0(spent) / processes;
    return sum_on_pe_0(finished) == processes;
}

/* Returns a PE's time in the library. The first try, which may start a thread, does not count. */
static double background_sum(size_t bytes)
{
    struct sum sum = {.count = bytes / sizeof(double)};
    sum.dest = shmem_malloc(bytes);
    sum.source = shmem_malloc(bytes);
    require(sum.dest != NULL && sum.source != NULL);
    double blocking = time_blocking(&sum), in_library[TRIES];
    sleep_through(&sum, 2 * blocking, in_library);
    int finished = 0;
    for (int i = 0; i < TRIES; i++)
        finished += sleep_through(&sum, 2 * blocking, &in_library[i]);
    report_figure("blocking", blocking);
    report_figure("finished", finished);
    shmem_free(sum.source);
    shmem_free(sum.dest);
    return median(in_library, TRIES);
}

const struct kernel background_kernels[] = {
    {"background_sum", .once = background_sum},
    {0},
};
