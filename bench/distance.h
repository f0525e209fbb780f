/* How far apart processes 0 and 1 are just now: the round trip of a cache line between them.
 *
 * A hypervisor moves virtual CPUs between cores that do and do not share a cache, which changes
 * every latency severalfold. Samples carry their distance so that like is compared with like. */
#ifndef BENCH_DISTANCE_H
#define BENCH_DISTANCE_H

/* Maps the zeroed file that BENCH_DISTANCE_FILE names, so as to depend on no library. */
void distance_start(void);

/* Processes 0 and 1 call this together. Returns nanoseconds, or 0 when there is no file. */
double distance_now(void);

#endif
