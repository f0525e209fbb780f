/* PE 0 calls shmem_global_exit(7). The others' handlers would spoil the status if they ran. */
#include "expect.h"

static int me;

static void say_goodbye(void)
{
    printf("the handler of PE %d\n", me);
    if (me != 0)
        _exit(0);
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe();
    EXPECT_EQUAL(atexit(say_goodbye), 0);
    shmem_barrier_all();
    if (me == 0)
        shmem_global_exit(7);
    shmem_barrier_all();
    return 0;
}
