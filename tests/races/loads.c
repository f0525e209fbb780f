/* Races of the program's own loads and stores. Build it with oshcc --check-races. */
#include "pairs.h"

#include <stdlib.h>

static uint64_t signal_word;

static void after_memset(void)
{
    long *block = shmem_malloc(sizeof data);
    memset(block, 0, sizeof data); /* @after_memset */
    barrier_unless_faulty();
    shmem_long_atomic_add(block + 5, 1, (me + 1) % npes); /* @after_memset */
    shmem_free(block);
}

static void after_loop(void)
{
    for (int i = WORDS; i-- > 0;)
        data[i] = i; /* @after_loop */
    if (!faulty)
        shmem_sync_all();
    keep(shmem_long_g(data + 9, (me + 1) % npes)); /* @after_loop */
}

static void load_without_fence(void)
{
    if (me == 0) {
        shmem_long_put(data, other, WORDS, 1); /* @load_without_fence */
        if (!faulty)
            shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        flag = 0;
        keep(data[WORDS - 1]); /* @load_without_fence */
    }
}

static void result_before_quiet(void)
{
    long value = 0;
    shmem_long_get_nbi(&value, data, 1, (me + 1) % npes); /* @result_before_quiet */
    if (!faulty)
        shmem_quiet();
    keep(value); /* @result_before_quiet */
    shmem_quiet();
}

static void many_results(void)
{
    long *values = calloc(WORDS, sizeof *values), sum = 0;
    for (int i = 0; i < WORDS; i++)
        shmem_long_get_nbi(values + i, data + i, 1, i % npes); /* @many_results */
    shmem_pe_quiet((int[]){0, 1, 2}, faulty ? 2 : 3);
    for (int i = 0; i < WORDS; i++)
        sum += values[i]; /* @many_results */
    keep(sum);
    shmem_quiet();
    free(values);
}

static void source_before_quiet(void)
{
    long *source = calloc(4, sizeof *source);
    shmem_long_put_nbi(data, source, 4, (me + 1) % npes); /* @source_before_quiet */
    keep(source[1]);
    if (!faulty)
        shmem_quiet();
    *(volatile long *)&source[2] = 1; /* @source_before_quiet */
    shmem_quiet();
    free(source);
}

static void source_before_answer(void)
{
    uint64_t *word = &signal_word;
    int set = SHMEM_SIGNAL_SET;
    if (me == 0) {
        shmem_long_put_signal_nbi(data, other, 4, word, 1, set, 1); /* @source_before_answer */
        if (!faulty)
            await(&answer, 1);
        other[0] = 1; /* @source_before_answer */
    } else if (me == 1) {
        shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
        shmem_long_p(&answer, 1, 0);
    }
}

static void copy_into_halo(void)
{
    if (me == 0)
        shmem_long_put(data, other, 8, 1); /* @copy_into_halo */
    if (me == 1)
        memcpy(data + (faulty ? 7 : 8), other, 8 * sizeof *data); /* @copy_into_halo */
}

static void copy_out_of_halo(void)
{
    long copy[8];
    if (me == 0)
        shmem_long_put(data, other, 8, 1); /* @copy_out_of_halo */
    barrier_unless_faulty();
    memmove(copy, data, sizeof copy); /* @copy_out_of_halo */
    keep(copy[0]);
}

static void structure(void)
{
    static struct record {
        char name[100];
        int count;
    } record, blank;
    blank.count = me;
    if (me == 1)
        record = blank; /* @structure */
    barrier_unless_faulty();
    if (me == 0)
        shmem_int_p(&record.count, 1, 1); /* @structure */
    keep((long)&record + (long)&blank);
}

static void store_beside_atomic(void)
{
    if (me == 0)
        shmem_long_atomic_inc(data, 1); /* @store_beside_atomic */
    else if (me == 1 && faulty)
        data[0] = 7; /* @store_beside_atomic */
    else if (me == 1)
        shmem_long_atomic_set(data, 7, 1);
}

static void polled_by_loads(void)
{
    if (me == 0)
        shmem_long_p(&flag, 1, 1); /* @polled_by_loads */
    if (me == 1 && !faulty)
        await(&flag, 1);
    while (me == 1 && !*(volatile long *)&flag) { /* @polled_by_loads */
    }
}

static void flag_reset(void)
{
    if (me == 0) {
        shmem_long_atomic_set(&flag, 1, 1);
        await(&answer, 1);
        shmem_long_atomic_set(&flag, 2, 1); /* @flag_reset */
    } else if (me == 1) {
        await(&flag, 1);
        if (faulty)
            shmem_long_p(&answer, 1, 0);
        flag = 0; /* @flag_reset */
        if (!faulty)
            shmem_long_p(&answer, 1, 0);
    }
}

static void psync_not_ready(void)
{
    static long psync[SHMEM_BCAST_SYNC_SIZE];
    for (int i = 0; i < SHMEM_BCAST_SYNC_SIZE; i++)
        ((volatile long *)psync)[i] = SHMEM_SYNC_VALUE; /* @psync_not_ready */
    barrier_unless_faulty();
    shmem_broadcast64(data, other, 0, 0, 0, 0, npes, psync); /* @psync_not_ready */
}

static void dest_cleared(void)
{
    data[0] = 0; /* @dest_cleared */
    barrier_unless_faulty();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, data, other, 1, 0); /* @dest_cleared */
    keep(data[0]);
}

static void source_of_request(void)
{
    shmemx_req_h request;
    shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, data, other, 2, &request); /* @source_of_request */
    keep(other[0]);
    other[faulty ? 1 : 2] = 0; /* @source_of_request */
    shmemx_req_wait(&request);
    other[1] = data[0];
}

static void through_pointer(void)
{
    if (me == 0)
        *(long *)shmem_ptr(data, 1) = 1; /* @through_pointer */
    if (!faulty)
        shmem_sync_all();
    if (me == 1)
        keep(data[0]); /* @through_pointer */
}

static void pointer_without_fence(void)
{
    if (me == 0) {
        *(long *)shmem_ptr(data, 1) = 1; /* @pointer_without_fence */
        if (!faulty)
            shmem_fence();
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        await(&flag, 1);
        keep(data[0]); /* @pointer_without_fence */
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(after_memset),
                                                SCENARIO(after_loop),
                                                SCENARIO(load_without_fence),
                                                SCENARIO(result_before_quiet),
                                                SCENARIO(many_results),
                                                SCENARIO(source_before_quiet),
                                                SCENARIO(source_before_answer),
                                                SCENARIO(copy_into_halo),
                                                SCENARIO(copy_out_of_halo),
                                                SCENARIO(structure),
                                                SCENARIO(store_beside_atomic),
                                                SCENARIO(polled_by_loads),
                                                SCENARIO(flag_reset),
                                                SCENARIO(psync_not_ready),
                                                SCENARIO(dest_cleared),
                                                SCENARIO(source_of_request),
                                                SCENARIO(through_pointer),
                                                SCENARIO(pointer_without_fence),
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
