/* requests_misuse NAME: makes that mistake on 2 PEs, or ends the job beside a request. */
#include "expect.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

static long source[1000], dest[1000];
static const char *mistake;
static shmemx_req_h request;

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

static void start_sync(size_t index, void *unused)
{
    (void)index, (void)unused;
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
}

/* Each must be found by the start itself. */
static void misuse_arguments(void)
{
    long local[1];
    if (is("invalid-team"))
        shmemx_team_sync_nb(SHMEM_TEAM_INVALID, &request);
    if (is("null-request"))
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, NULL);
    if (is("root"))
        shmemx_long_broadcast_nb(SHMEM_TEAM_WORLD, dest, source, 1, 2, &request);
    if (is("private-dest"))
        shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, local, source, 1, &request);
    if (is("null-source"))
        shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, dest, NULL, 1, &request);
    if (is("huge-count"))
        shmemx_long_alltoall_nb(SHMEM_TEAM_WORLD, dest, source, SIZE_MAX / 8, &request);
    if (is("in-forall"))
        shmemx_forall(1, start_sync, NULL);
    if (request != SHMEMX_REQ_INVALID)
        _exit(0);
}

static void misuse_handles(void)
{
    shmemx_req_h copy = (shmemx_req_h)source;
    if (is("null-wait"))
        shmemx_req_wait(NULL);
    if (is("garbage"))
        shmemx_req_test(&copy);
    if (!is("waited-twice") && !is("earlier-init"))
        return;
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
    copy = request;
    if (is("waited-twice")) {
        shmemx_req_wait(&request);
    } else {
        shmem_finalize();
        shmem_init();
    }
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
    shmemx_req_wait(&copy);
}

static void disagree(int me)
{
    if (is("unlike-counts"))
        shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, dest, source, me ? 1 : 1000, &request);
    if (me == 0 && (is("left") || is("never-waited") || is("exit") || is("exit-elsewhere")))
        shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, dest, source, 1000, &request);
    if (is("exit-elsewhere"))
        shmem_barrier_all();
    if (is(me ? "exit-elsewhere" : "exit"))
        shmem_global_exit(42);
    if (is("exit"))
        shmem_barrier_all();
    if (!is("never-waited"))
        shmemx_req_wait(&request);
}

/* PE 0 is waiting for its request in exit when the order comes. */
static void exit_during_exit(int me)
{
    if (me == 0) {
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
        exit(0);
    }
    usleep(100000);
    shmem_global_exit(42);
}

static void start_in_child(void)
{
    if (fork() == 0) {
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
        _exit(0);
    }
    int status;
    wait(&status);
    exit(WEXITSTATUS(status));
}

int main(int argc, char **argv)
{
    EXPECT_EQUAL(argc, 2);
    mistake = argv[1];
    if (is("before-init"))
        shmemx_req_wait(&request);
    shmem_init();
    if (is("exit-during-exit"))
        exit_during_exit(shmem_my_pe());
    if (is("in-child"))
        start_in_child();
    misuse_arguments();
    misuse_handles();
    disagree(shmem_my_pe());
    shmem_finalize();
    return 0;
}
