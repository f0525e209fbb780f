/* Ways for a job to end; the first argument picks one. */
#include "expect.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static int me, last;
static long lock, never, ready;

static void write_unflushed_output(void)
{
    char name[32];
    snprintf(name, sizeof name, "file-%d", me);
    FILE *file = fopen(name, "w");
    EXPECT(file);
    fprintf(file, "file of PE %d\n", me);
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    printf("output of PE %d\n", me);
}

/* The others are in a barrier, a lock, a compute loop, a read, or finalize. */
static void exit_globally_amid_work(int status)
{
    write_unflushed_output();
    if (me == last)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == last)
        shmem_global_exit(status);
    int idle_pipe[2];
    switch (me) {
    case 0:
        EXPECT(pipe(idle_pipe) == 0 && dup2(idle_pipe[0], STDIN_FILENO) == STDIN_FILENO);
        getchar();
        break;
    case 1:
        shmem_set_lock(&lock);
        break;
    case 2:
        while (!*(volatile long *)&never) {
        }
        break;
    case 3:
        shmem_barrier_all();
        break;
    default:
        shmem_finalize();
    }
    EXPECT(!"to be ended by the last PE");
}

static void exit_handler(void)
{
    printf("handler of PE %d\n", me);
    shmem_finalize();
}

static void stop_process(int process)
{
    char path[64], state = 'R';
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    kill(process, SIGSTOP);
    while (state != 'T') {
        FILE *file = fopen(path, "r");
        EXPECT(file && fscanf(file, "%*s %*s %c", &state) == 1);
        fclose(file);
    }
}

/* PE 0 cannot answer, so the grace period must run out. */
static void exit_globally_past_stopped_pe(void)
{
    static int stopped_process;
    stopped_process = getpid();
    shmem_barrier_all();
    if (me == last) {
        stop_process(shmem_int_g(&stopped_process, 0));
        shmem_global_exit(9);
    }
    shmem_barrier_all();
}

/* The last PE returns, and the rest need it in the way named. */
static void leave_early(const char *need)
{
    if (me == last)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == last)
        return;
    if (strcmp(need, "barrier") == 0)
        shmem_barrier_all();
    else if (strcmp(need, "malloc") == 0)
        shmem_malloc(8);
    else if (strcmp(need, "lock") == 0)
        shmem_set_lock(&lock);
    else
        shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1);
    EXPECT(!"to be stopped");
}

/* By then the waiters watch at their slowest. */
static void leave_late(long milliseconds)
{
    shmem_barrier_all();
    if (me == last) {
        usleep((useconds_t)milliseconds * 1000);
        return;
    }
    shmem_barrier_all();
    EXPECT(!"to be stopped");
}

/* A PE that has returned still serves its memory, and its last put still arrives. */
static void outlive_neighbour(void)
{
    static long value;
    value = 100 + me;
    shmem_barrier_all();
    if (me == last) {
        shmem_long_p(&ready, 1, 0);
        return;
    }
    if (me == 0) {
        shmem_long_wait_until(&ready, SHMEM_CMP_EQ, 1);
        usleep(100000); /* the behaviour under test is being much later than the other PE */
    }
    EXPECT_EQUAL(shmem_long_g(&value, last), 100 + last);
}

static void finalize_behind_puts(void)
{
    enum { COUNT = 20000 };
    static long slots[COUNT], values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = i + 1;
        shmem_long_put_nbi(&slots[i], &values[i], 1, (me + 1) % (last + 1));
    }
    shmem_finalize();
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQUAL(slots[i], i + 1);
}

static void init_repeatedly(void)
{
    for (long cycle = 1; cycle <= 3; cycle++) {
        int initialized;
        shmem_init();
        shmem_finalize();
        long *block = shmem_calloc(1, sizeof *block);
        shmem_long_atomic_add(block, cycle, (me + 1) % (last + 1));
        shmem_long_atomic_inc(&ready, 0);
        shmem_barrier_all();
        EXPECT_EQUAL(*block, cycle);
        EXPECT_EQUAL(shmem_long_g(&ready, 0), cycle * (last + 1));
        shmem_finalize();
        shmem_query_initialized(&initialized);
        EXPECT(!initialized);
        shmem_init();
    }
    shmem_finalize();
}

int main(int argc, char **argv)
{
    EXPECT(argc > 1);
    const char *how = argv[1], *argument = argc > 2 ? argv[2] : "0";
    if (strcmp(how, "start_pes") == 0) {
        start_pes(0);
        start_pes(0);
        shmem_long_p(&ready, 1, (_my_pe() + 1) % _num_pes());
        return 0;
    }
    if (strcmp(how, "handler") == 0)
        atexit(exit_handler);
    shmem_init();
    me = shmem_my_pe();
    last = shmem_n_pes() - 1;

    if (strcmp(how, "global") == 0) {
        exit_globally_amid_work((int)strtol(argument, NULL, 10));
    } else if (strcmp(how, "race") == 0) {
        shmem_global_exit(5 + me % 2);
    } else if (strcmp(how, "handler") == 0) {
        if (me == 0 && strcmp(argument, "global") == 0)
            shmem_global_exit(4);
        shmem_barrier_all();
    } else if (strcmp(how, "stopped") == 0) {
        exit_globally_past_stopped_pe();
    } else if (strcmp(how, "leave") == 0) {
        leave_early(argument);
    } else if (strcmp(how, "leave-late") == 0) {
        leave_late(strtol(argument, NULL, 10));
    } else if (strcmp(how, "outlive") == 0) {
        outlive_neighbour();
    } else if (strcmp(how, "puts") == 0) {
        finalize_behind_puts();
    } else if (strcmp(how, "repeat") == 0) {
        init_repeatedly();
    } else {
        EXPECT(strcmp(how, "late") == 0);
        shmem_finalize();
        if (strcmp(argument, "thread") == 0)
            pthread_exit(NULL);
        if (strcmp(argument, "abrupt") == 0) {
            if (me == 0)
                _exit(3);
            sleep(2); /* longer than oshrun waits for a PE that has really deserted */
        }
        if (me == 0)
            return 3;
        usleep(200000); /* the behaviour under test is printing after PE 0 has gone */
        puts("late output");
    }
    return 0;
}
