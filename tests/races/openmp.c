/* Races among OpenMP's threads. Build it with oshcc --check-races -fopenmp. */
#include "pairs.h"

static void loop_without_wait(void)
{
#pragma omp parallel num_threads(3)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < WORDS; i++)
            data[i] = i; /* @loop_without_wait */
        if (!faulty) {
#pragma omp barrier
        }
#pragma omp master
        shmem_long_put(other, data, WORDS, (me + 1) % npes); /* @loop_without_wait */
    }
}

static void barrier_of_master(void)
{
    shmem_long_p(data, 1, (me + 1) % npes); /* @barrier_of_master */
#pragma omp parallel num_threads(3)
    {
#pragma omp master
        shmem_barrier_all();
        if (!faulty) {
#pragma omp barrier
        }
        keep(data[0]); /* @barrier_of_master */
    }
}

static void put_and_quiet(void)
{
    shmem_long_p(data, 1, (me + 1) % npes); /* @outside_critical */
    shmem_quiet();
}

static void outside_critical(void)
{
#pragma omp parallel for num_threads(3) schedule(static, 1)
    for (int i = 0; i < 6; i++) {
        if (faulty && i == 1) {
            put_and_quiet();
        } else if (i != 4) {
#pragma omp critical
            put_and_quiet();
        }
    }
}

static void quiet_after_region(void)
{
#pragma omp parallel for num_threads(3) schedule(dynamic)
    for (int i = 0; i < WORDS; i++)
        shmem_long_get_nbi(other + i, data + i, 1, (me + 1) % npes); /* @quiet_after_region */
    if (!faulty)
        shmem_quiet();
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < WORDS; i++)
        keep(other[i]); /* @quiet_after_region */
}

static void task_without_quiet(void)
{
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        data[0] = 1;
#pragma omp task depend(out : other[0])
        {
            shmem_long_put(&flag, data, 1, me);
            shmem_long_get_nbi(other, &answer, 1, (me + 1) % npes); /* @task_without_quiet */
            if (!faulty)
                shmem_quiet();
        }
#pragma omp task depend(in : other[0])
        keep(other[0]); /* @task_without_quiet */
#pragma omp taskwait
        data[0] = 2;
    }
}

static void next_iteration(void)
{
#pragma omp parallel for ordered(1) num_threads(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
#pragma omp ordered depend(sink : i - 1)
        if (i == 1)
            shmem_long_put(other, data, 1, (me + 1) % npes); /* @next_iteration */
        if (i == 0 && !faulty)
            data[0] = 1;
#pragma omp ordered depend(source)
        if (i == 0 && faulty)
            data[0] = 2; /* @next_iteration */
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(loop_without_wait),
                                                SCENARIO(barrier_of_master),
                                                SCENARIO(outside_critical),
                                                SCENARIO(quiet_after_region),
                                                SCENARIO(task_without_quiet),
                                                SCENARIO(next_iteration),
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
