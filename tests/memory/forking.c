/* A child has its own globals, as of the fork, and its exit leaves the job alone. */
#include "memory.h"

#include <pthread.h>
#include <sys/wait.h>

static volatile long initialised = 1;
static volatile long zeroed[1 << 16];
static volatile long set_by_handler;
static long traffic;

static void expect_exit(pid_t child, int expected)
{
    int status;
    EXPECT_EQUAL(waitpid(child, &status, 0), child);
    EXPECT(WIFEXITED(status));
    EXPECT_EQUAL(WEXITSTATUS(status), expected);
}

static void write_in_child_handler(void)
{
    set_by_handler = 1;
}

static _Noreturn void be_child(int parent_has_written, long value)
{
    char byte;
    if (read(parent_has_written, &byte, 1) != 1 || initialised != value || zeroed[40000] != value)
        _exit(1);
    initialised = zeroed[0] = -1;
    pid_t grandchild = fork();
    if (grandchild == 0) {
        bool inherited = initialised == -1;
        initialised = -2;
        _exit(!inherited);
    }
    expect_exit(grandchild, 0);
    exit(initialised == -1 && set_by_handler ? 17 : 2);
}

static void fork_and_diverge(long value)
{
    int ends[2];
    EXPECT_EQUAL(pipe(ends), 0);
    initialised = zeroed[40000] = value;
    pid_t child = fork();
    if (child == 0)
        be_child(ends[0], value);
    initialised = zeroed[40000] = value + 1;
    EXPECT_EQUAL(write(ends[1], "", 1), 1);
    expect_exit(child, 17);
    EXPECT(initialised == value + 1 && zeroed[0] == 0 && !set_by_handler);
    close(ends[0]);
    close(ends[1]);
}

static void run_commands(void)
{
    EXPECT_EQUAL(WEXITSTATUS(system("exit 3")), 3);
    FILE *listing = popen("ls -l /proc/self/fd", "r");
    EXPECT(listing);
    int lines = 0;
    for (char line[512]; fgets(line, sizeof line, listing); lines++)
        EXPECT(!strstr(line, "memfd:symheap"));
    EXPECT(pclose(listing) == 0 && lines > 3);
}

/* As a program does that closes all it did not open. */
static void close_shared_memory_descriptors(void)
{
    for (int fd = 0; fd < 64; fd++) {
        char path[32], target[64] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:symheap"))
            close(fd);
    }
}

int main(void)
{
    enum { ROUNDS = 3, UPDATES = 200 };
    pthread_atfork(NULL, NULL, write_in_child_handler);
    fork_and_diverge(10);
    shmem_init();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < UPDATES; i++)
            shmem_long_atomic_inc(&traffic, next_pe());
        fork_and_diverge(20 + round);
        run_commands();
    }
    shmem_barrier_all();
    EXPECT_EQUAL(traffic, ROUNDS * UPDATES);
    expect_reachable(&traffic);
    shmem_finalize();
    fork_and_diverge(30);

    close_shared_memory_descriptors();
    fork_and_diverge(40);
    return 0;
}
