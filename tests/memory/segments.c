/* Globals that the linker spreads over several segments: aligned ones, large ones with constants
 * between them, and with -DAPART ones in sections of their own. */
#include "memory.h"

#include <stdalign.h>
#include <sys/wait.h>

enum { WORDS = 3 * MIB / sizeof(long) };

static long ordinary, ordinary_set = 1;
static alignas(2 * MIB) long aligned[WORDS];
static alignas(2 * MIB) long aligned_set[WORDS] = {1};
static long large_set[WORDS] = {1};
static const long large_constant[WORDS] = {[WORDS - 1] = 42};

#ifdef APART
#define EACH_APART(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#else
#define EACH_APART(X)
#endif
#define DEFINE(n) static __attribute__((section(".apart" #n))) long apart##n[WORDS / 16] = {1};
#define LIST(n) {apart##n, WORDS / 16},
EACH_APART(DEFINE)

static const struct {
    long *words;
    size_t count;
} objects[] = {{&ordinary, 1},       {&ordinary_set, 1}, {aligned, WORDS},
               {aligned_set, WORDS}, {large_set, WORDS}, EACH_APART(LIST)};
enum { OBJECTS = sizeof objects / sizeof *objects };

static void fill_next_pe(long *words, size_t count)
{
    size_t bytes = count * sizeof *words;
    char *source = malloc(bytes);
    EXPECT(source);
    memset(source, shmem_my_pe() + 1, bytes);
    shmem_putmem(words, source, bytes, next_pe());
    shmem_barrier_all();
    EXPECT(all_bytes_are(words, bytes, previous_pe() + 1));
    free(source);
}

static void child_has_its_own(void)
{
    pid_t child = fork();
    for (size_t i = 0; child == 0 && i < OBJECTS; i++)
        objects[i].words[0] = -1;
    if (child == 0)
        _exit(0);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    for (size_t i = 0; i < OBJECTS; i++)
        EXPECT(objects[i].words[0] != -1);
}

static void use_all(void)
{
    shmem_init();
    bool is_neighbour = shmem_team_n_pes(SHMEM_TEAM_SHARED) > 1;
    for (size_t i = 0; i < OBJECTS; i++) {
        EXPECT_EQUAL(shmem_ptr(objects[i].words, next_pe()) != NULL, is_neighbour);
        expect_reachable(objects[i].words + objects[i].count - 1);
        fill_next_pe(objects[i].words, objects[i].count);
    }
    EXPECT_EQUAL(shmem_long_g(&large_constant[WORDS - 1], next_pe()), 42);
#ifdef APART
    EXPECT(!shmem_addr_accessible((void *)((uintptr_t)apart1 - MIB), next_pe()));
#endif
    child_has_its_own();
    shmem_finalize();
}

int main(void)
{
    use_all();
    use_all();
    return 0;
}
