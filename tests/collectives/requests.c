/* requests [fork]: what non-blocking collectives promise besides their results, on 2 PEs or more.
 */
#include "expect.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { COUNT = 1 << 17, THREADS = 3 };

static int me, npes;

static int collective_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    EXPECT(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300], name[32];
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        count += fgets(name, sizeof name, file) && strcmp(name, "symheap-coll\n") == 0;
        fclose(file);
    }
    closedir(tasks);
    return count;
}

static long *ones(void)
{
    long *block = shmem_malloc(COUNT * sizeof *block);
    EXPECT(block);
    for (int i = 0; i < COUNT; i++)
        block[i] = 1;
    return block;
}

static shmemx_req_h start_sum(shmem_team_t team, long *dest, const long *source)
{
    shmemx_req_h request;
    EXPECT_EQUAL(shmemx_long_sum_reduce_nb(team, dest, source, COUNT, &request), 0);
    return request;
}

static void expect_sum(shmemx_req_h request, const long *dest)
{
    EXPECT_EQUAL(shmemx_req_wait(&request), 0);
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQUAL(dest[i], npes);
}

static shmem_team_t copy_of_world(void)
{
    shmem_team_t team;
    EXPECT_EQUAL(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team), 0);
    return team;
}

/* Each PE starts only once the one before it has, so PE 0's request is unfinished on return. */
static shmemx_req_h start_sum_in_turn(shmem_team_t team, long *dest, const long *source)
{
    static long turns, calls;
    calls++;
    if (me > 0)
        shmem_long_wait_until(&turns, SHMEM_CMP_GE, calls);
    shmemx_req_h request = start_sum(team, dest, source);
    if (me + 1 < npes) {
        EXPECT(shmemx_req_test(&request) > 0);
        shmem_long_atomic_inc(&turns, me + 1);
    }
    return request;
}

static void invalid_handles_are_refused(void)
{
    shmemx_req_h request = SHMEMX_REQ_INVALID;
    EXPECT(shmemx_req_test(&request) < 0 && shmemx_req_wait(&request) < 0);
    EXPECT_EQUAL(collective_threads(), 0);
    EXPECT_EQUAL(shmemx_broadcastmem_nb(SHMEM_TEAM_WORLD, NULL, NULL, 0, 0, &request), 0);
    EXPECT_EQUAL(shmemx_req_wait(&request), 0);
    EXPECT(shmemx_req_wait(&request) < 0);
    EXPECT_EQUAL(collective_threads(), 1);
}

/* The last PE can finish only if all the others' requests advance with no call of theirs. */
static void requests_advance_alone(bool by_sleeping)
{
    long *finished = shmem_calloc(1, sizeof *finished), *data = ones();
    shmemx_req_h request = start_sum_in_turn(SHMEM_TEAM_WORLD, data, data);
    if (me == npes - 1) {
        expect_sum(request, data);
        for (int pe = 0; pe < me; pe++)
            shmem_long_atomic_set(finished, 1, pe);
    } else {
        while (!__atomic_load_n(finished, __ATOMIC_ACQUIRE))
            if (by_sleeping)
                usleep(1000);
        expect_sum(request, data);
    }
    shmem_free(data);
    shmem_free(finished);
}

static void sync_publishes_stores(void)
{
    static long stored[50];
    for (int i = 0; i < 50; i++) {
        shmemx_req_h request;
        stored[i] = 100 * i + me;
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
        shmemx_req_wait(&request);
        EXPECT_EQUAL(shmem_long_g(&stored[i], (me + 1) % npes), 100 * i + (me + 1) % npes);
    }
}

/* The next team takes the same scratch memory. */
static void requests_outlive_their_team(void)
{
    long *data[] = {ones(), ones()};
    shmemx_req_h requests[2];
    for (int i = 0; i < 2; i++) {
        shmem_team_t team = copy_of_world();
        requests[i] = start_sum_in_turn(team, data[i], data[i]);
        shmem_team_destroy(team);
    }
    for (int i = 0; i < 2; i++) {
        expect_sum(requests[i], data[i]);
        shmem_free(data[i]);
    }
    EXPECT_EQUAL(collective_threads(), 1);
}

/* PE 0's request cannot finish before the others have left these calls. */
static void the_heap_changes_beside_a_request(void)
{
    shmem_team_t team = copy_of_world();
    long *other = ones(), *data = ones();
    shmemx_req_h request = me == 0 ? start_sum(team, data, data) : SHMEMX_REQ_INVALID;
    shmemx_heap_info_t heap;
    shmemx_heap_info(&heap);
    other = shmem_realloc(other, heap.size + 1);
    EXPECT(other);
    shmem_free(other);
    expect_sum(me == 0 ? request : start_sum(team, data, data), data);
    shmem_free(data);
    shmem_team_destroy(team);
}

static void buffers_are_released_after_their_requests(void)
{
    long *source = ones(), *dest = ones(), *behind = ones();
    shmemx_req_h request = start_sum_in_turn(SHMEM_TEAM_WORLD, dest, source);
    shmem_free(source);
    source = shmem_calloc(COUNT, sizeof *source);
    expect_sum(request, dest);
    request = start_sum_in_turn(SHMEM_TEAM_WORLD, dest, behind);
    dest = shmem_realloc(dest, sizeof *dest * 2 * COUNT);
    expect_sum(request, dest);
}

struct gate {
    shmemx_req_h request;
    long *data, *is_open;
};

/* The others start only once PE 0's second iteration has run. */
static void wait_or_open(size_t index, void *argument)
{
    struct gate *gate = argument;
    if (index == 0)
        expect_sum(gate->request, gate->data);
    for (int pe = 1; index == 1 && pe < npes; pe++)
        shmem_long_atomic_set(gate->is_open, 1, pe);
}

static void a_wait_lets_other_iterations_run(void)
{
    struct gate gate = {.data = ones()};
    gate.is_open = shmem_calloc(1, sizeof *gate.is_open);
    if (me > 0)
        shmem_long_wait_until(gate.is_open, SHMEM_CMP_EQ, 1);
    gate.request = start_sum(SHMEM_TEAM_WORLD, gate.data, gate.data);
    shmemx_forall(me == 0 ? 2 : 1, wait_or_open, &gate);
}

static _Thread_local long *yields;

/* The library calls this between polls. A counted one keeps the CPU, however busy the machine. */
int sched_yield(void)
{
    if (!yields)
        return (int)syscall(SYS_sched_yield);
    ++*yields;
    return 0;
}

static void wait_for_one(size_t index, void *requests)
{
    EXPECT_EQUAL(shmemx_req_wait((shmemx_req_h *)requests + index), 0);
}

static void *count_yields_of_loop(void *count)
{
    shmemx_req_h requests[2];
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &requests[0]);
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &requests[1]);
    yields = count;
    shmemx_forall(2, wait_for_one, requests);
    yields = NULL;
    return NULL;
}

/* Polling for the late PE would keep the CPU from the requests' thread. The loop has a new thread,
 * whose waits have learnt nothing from earlier ones. */
static void a_loop_that_only_waits_sleeps(void)
{
    long count = 0;
    pthread_t thread;
    shmem_barrier_all();
    if (me == 0)
        usleep(50000);
    EXPECT_EQUAL(pthread_create(&thread, NULL, count_yields_of_loop, &count), 0);
    pthread_join(thread, NULL);
    EXPECT(count <= 16);
}

static void sums_round_as_their_starter_does(void)
{
    static double source, blocking, dest;
    const int modes[] = {FE_UPWARD, FE_TONEAREST};
    source = me == 0 ? 1 : 1e-30;
    for (int i = 0; i < 2; i++) {
        shmemx_req_h request;
        fesetround(modes[i]);
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &blocking, &source, 1);
        shmemx_double_sum_reduce_nb(SHMEM_TEAM_WORLD, &dest, &source, 1, &request);
        shmemx_req_wait(&request);
        EXPECT(dest == blocking && (dest > 1) == (modes[i] == FE_UPWARD));
    }
}

struct lane {
    shmem_team_t team;
    long *source, *dest;
    shmemx_req_h last;
};

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    for (int i = 0; i < 3; i++)
        expect_sum(start_sum(lane->team, lane->dest, lane->source), lane->dest);
    lane->last = start_sum(lane->team, lane->dest, lane->source);
    return NULL;
}

static void threads_start_and_others_wait(void)
{
    struct lane lanes[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        lanes[i].team = copy_of_world();
        lanes[i].source = ones();
        lanes[i].dest = ones();
    }
    for (int i = 0; i < THREADS; i++)
        EXPECT_EQUAL(pthread_create(&threads[i], NULL, run_lane, &lanes[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        expect_sum(lanes[i].last, lanes[i].dest);
    }
}

static void a_child_leaves_requests_alone(void)
{
    long *data = ones();
    shmemx_req_h request = start_sum_in_turn(SHMEM_TEAM_WORLD, data, data);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    expect_sum(request, data);
}

static void finalize_completes_requests(void)
{
    static long dest[COUNT];
    memset(dest, 0, sizeof dest);
    start_sum_in_turn(SHMEM_TEAM_WORLD, dest, ones());
    shmem_finalize();
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQUAL(dest[i], npes);
}

int main(int argc, char **argv)
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    invalid_handles_are_refused();
    requests_advance_alone(true);
    requests_advance_alone(false);
    sync_publishes_stores();
    requests_outlive_their_team();
    the_heap_changes_beside_a_request();
    buffers_are_released_after_their_requests();
    a_wait_lets_other_iterations_run();
    a_loop_that_only_waits_sleeps();
    sums_round_as_their_starter_does();
    threads_start_and_others_wait();
    if (argc > 1 && strcmp(argv[1], "fork") == 0)
        a_child_leaves_requests_alone();
    finalize_completes_requests();

    shmem_init();
    long *data = ones();
    expect_sum(start_sum(SHMEM_TEAM_WORLD, data, data), data);
    start_sum_in_turn(SHMEM_TEAM_WORLD, data, ones()); /* for the exit to complete */
    return 0;
}
