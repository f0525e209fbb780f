/* shmemx_wtime reads the monotonic clock in seconds, before, within and after a job. */
#include "expect.h"

#include <shmemx.h>
#include <time.h>

static double seconds(void)
{
    struct timespec now;
    EXPECT(!clock_gettime(CLOCK_MONOTONIC, &now));
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compare_clocks(void)
{
    const double rounding = 1e-7;
    double previous = shmemx_wtime();
    for (int i = 0; i < 1000; i++) {
        double before = seconds(), now = shmemx_wtime(), after = seconds();
        EXPECT(before - rounding <= now && now <= after + rounding);
        EXPECT(now >= previous);
        previous = now;
    }
}

int main(void)
{
    compare_clocks();
    shmem_init();
    compare_clocks();
    shmem_finalize();
    compare_clocks();
    return 0;
}
