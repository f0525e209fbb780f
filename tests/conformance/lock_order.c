/* A lock is granted in order of arrival. No routine tells that a PE has arrived, so PE 0 watches
 * the lock itself, which no conforming program may do: the library links each arrival to the PE
 * before it, in that PE's copy of the lock. */
#include <sched.h>

#include "suite.h"

typedef struct {
    long lock;
    int go, granted;
} variables;

static uint64_t copy_on(long *lock, int pe)
{
    uint32_t *halves = (uint32_t *)lock;
    return (uint64_t)shmem_uint32_atomic_fetch(&halves[0], pe) << 32 |
           shmem_uint32_atomic_fetch(&halves[1], pe);
}

/* The odd PEs upwards and then the even ones downwards: neither order of the PE numbers. */
static int place_of(int pe)
{
    return pe % 2 ? pe / 2 : npes - 1 - pe / 2;
}

static void queue_everyone(variables *shared)
{
    int last = 0;
    for (int place = 0; place < npes - 1; place++) {
        int pe = 1;
        while (place_of(pe) != place)
            pe++;
        uint64_t before = copy_on(&shared->lock, last);
        shmem_int_atomic_set(&shared->go, 1, pe);
        while (copy_on(&shared->lock, last) == before)
            sched_yield();
        last = pe;
    }
}

static void take_turns(void *memory, void *unused)
{
    variables *shared = (variables *)memory;
    (void)unused;
    if (me == 0) {
        shmem_set_lock(&shared->lock);
        queue_everyone(shared);
        /* Coming straight back must not jump the queue. */
        shmem_clear_lock(&shared->lock);
    } else {
        shmem_int_wait_until(&shared->go, SHMEM_CMP_EQ, 1);
    }
    shmem_set_lock(&shared->lock);
    EXPECT_EQUAL(shmem_int_atomic_fetch_inc(&shared->granted, 0), place_of(me));
    shmem_clear_lock(&shared->lock);
}

int main(void)
{
    static variables global;
    shmem_init();
    find_neighbours();
    on_heap_and_globals(take_turns, &global, sizeof global);
    shmem_finalize();
    return 0;
}
