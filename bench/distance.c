#include "distance.h"

#include "harness.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The fastest of several bursts is one that nothing interrupted. Bursts use different lines,
 * because a line's address decides which cache slice it travels through. */
enum { BURSTS = 8, ROUND_TRIPS = 32 };

static struct line {
    _Alignas(PAGE / BURSTS) atomic_long turn;
} * lines;

void distance_start(void)
{
    const char *path = getenv("BENCH_DISTANCE_FILE");
    if (path == NULL)
        return;
    int file = open(path, O_RDWR);
    lines = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (lines == MAP_FAILED) {
        perror(path);
        _exit(EXIT_FAILURE);
    }
    close(file);
}

static double burst(atomic_long *turn)
{
    double start = nanoseconds();
    for (int i = 0; i < ROUND_TRIPS; i++) {
        while (atomic_load_explicit(turn, memory_order_relaxed) != me)
            continue;
        atomic_store_explicit(turn, 1 - me, memory_order_relaxed);
    }
    return (nanoseconds() - start) / ROUND_TRIPS;
}

double distance_now(void)
{
    double least = 0;
    for (int i = 0; lines != NULL && i < BURSTS; i++) {
        double time = burst(&lines[i].turn);
        if (i == 0 || time < least)
            least = time;
    }
    return least;
}
