/* Prints how many of five inline routines called the library. Link it with --wrap for each, which
 * the library cannot see. Also checks that the table of views was in place before any constructor.
 */
#include "expect.h"

static int calls;
static const void *views_at_load;

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

#define COUNTED(result, name, parameters, statement) \
    C_LINKAGE result __real_shmem_##name parameters; \
    C_LINKAGE result __wrap_shmem_##name parameters; \
    result __wrap_shmem_##name parameters            \
    {                                                \
        calls++;                                     \
        statement;                                   \
    }

COUNTED(void, long_p, (long *dest, long value, int pe), __real_shmem_long_p(dest, value, pe))
COUNTED(long, long_g, (const long *source, int pe), return __real_shmem_long_g(source, pe))
COUNTED(long, long_atomic_fetch_add, (long *dest, long value, int pe),
        return __real_shmem_long_atomic_fetch_add(dest, value, pe))
COUNTED(long, long_atomic_fetch_inc, (long *dest, int pe),
        return __real_shmem_long_atomic_fetch_inc(dest, pe))
COUNTED(void, quiet, (void), __real_shmem_quiet())

static const void *views(void)
{
    return *(const void *const volatile *)&shmem_symheap_views;
}

__attribute__((constructor)) static void note_views(void)
{
    views_at_load = views();
}

/* Not in main, which compilers take to be cold. */
void use(long *word, int pe);
__attribute__((noinline, hot)) void use(long *word, int pe)
{
    shmem_p(word, 5L, pe);
    shmem_quiet();
    EXPECT_EQUAL(shmem_long_atomic_fetch_add(word, 2, pe), 5);
    EXPECT_EQUAL(shmem_atomic_fetch_inc(word, pe), 7);
    EXPECT_EQUAL(shmem_long_g(word, pe), 8);
}

int main(void)
{
    static long global;
    shmem_init();
    EXPECT(views_at_load && views_at_load == views());
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    use(&global, right);
    int on_globals = calls;
    use((long *)shmem_malloc(sizeof(long)), right);
    printf("%d calls on globals, %d on the heap\n", on_globals, calls - on_globals);
    shmem_finalize();
    return 0;
}
