/* Link this with an allocator, whose state is then among the globals. Parent and children must all
 * find it sound, although a thread was using it during each fork. */
#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { FORKS = 100, HELD = 32, SECONDS_FOR_A_CHILD = 20 };

static atomic_bool is_done;

/* Sizes up to 512 KiB get past each thread's cache, to the state that all threads share. */
static void allocate_and_check(unsigned seed, int times)
{
    char *held[HELD] = {0};
    for (int i = 0; i < times + HELD; i++) {
        int slot = i % HELD;
        EXPECT(!held[slot] || all_bytes_are(held[slot], 16, slot));
        free(held[slot]);
        held[slot] = i < times ? malloc(16 + (size_t)rand_r(&seed) % (MIB / 2)) : NULL;
        if (held[slot])
            memset(held[slot], slot, 16);
    }
}

static void *keep_allocating(void *unused)
{
    for (unsigned seed = 0; !is_done; seed++)
        allocate_and_check(seed, 500);
    return unused;
}

/* As libstdc++ does, so that the allocator's fork handlers are older than any constructor's. */
static void allocate_early(void)
{
    allocate_and_check(0, 1);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = allocate_early;

int main(void)
{
    static long word;
    pthread_t thread;
    shmem_init();
    EXPECT(shmem_ptr(&word, next_pe()));
    EXPECT_EQUAL(pthread_create(&thread, NULL, keep_allocating, NULL), 0);
    for (unsigned i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS_FOR_A_CHILD);
            allocate_and_check(i, 200);
            _exit(0);
        }
        int status;
        EXPECT_EQUAL(waitpid(child, &status, 0), child);
        EXPECT_EQUAL(status, 0);
    }
    is_done = true;
    pthread_join(thread, NULL);
    expect_reachable(&word);
    shmem_finalize();
    return 0;
}
