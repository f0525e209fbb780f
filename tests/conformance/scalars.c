/* The routines that shmem.h has inline. This chapter is compiled with optimisation, to get them. */
#include "suite.h"

#define FIELD(name, T) T name##_value;
typedef struct {
    struct {
        RMA_TYPES(FIELD)
    } readable, written;
    struct {
        STANDARD_AMO_TYPES(FIELD)
    } counted;
} variables;

/* Fills every byte of any type. */
static long long value_of(int pe)
{
    return -0x1122334455667788 + pe * 0x10001000101LL;
}

#define PREPARE(name, T) shared->readable.name##_value = (T)value_of(me);
#define PUT_AND_GET(name, T)                                               \
    TYPED(name, p)(&shared->written.name##_value, (T)value_of(me), right); \
    EXPECT(TYPED(name, g)(&shared->readable.name##_value, right) == (T)value_of(right));
#define COUNT(name, T)                                                                       \
    EXPECT(TYPED(name, atomic_fetch_add)(&shared->counted.name##_value, (T)-2, right) == 0); \
    EXPECT(TYPED(name, atomic_fetch_inc)(&shared->counted.name##_value, right) == (T)-2);
#define VERIFY_PUT(name, T) EXPECT(shared->written.name##_value == (T)value_of(left));
#define VERIFY_COUNT(name, T) EXPECT(shared->counted.name##_value == (T)-1);

static void call_everything(void *memory, void *unused)
{
    variables *shared = (variables *)memory;
    (void)unused;
    RMA_TYPES(PREPARE)
    shmem_barrier_all();
    RMA_TYPES(PUT_AND_GET)
    STANDARD_AMO_TYPES(COUNT)
    shmem_barrier_all();
    RMA_TYPES(VERIFY_PUT)
    STANDARD_AMO_TYPES(VERIFY_COUNT)
}

/* The compiler must not keep a value in a register across a routine. */
static void mix_with_loads_and_stores(void)
{
    static int word;
    word = 1;
    EXPECT_EQUAL(shmem_int_g(&word, me), 1);
    word = 2;
    EXPECT_EQUAL(shmem_int_atomic_fetch_inc(&word, me), 2);
    EXPECT_EQUAL(word, 3);
    shmem_int_p(&word, 4, me);
    shmem_quiet();
    EXPECT_EQUAL(word, 4);
}

int main(void)
{
    static variables global;
    shmem_init();
    find_neighbours();
    on_heap_and_globals(call_everything, &global, sizeof global);
    mix_with_loads_and_stores();
    shmem_finalize();
    return 0;
}
