/* Two variables, in an order that a flag decides. No segment's size depends on it. */
#include "expect.h"

#ifdef REVERSED
static struct {
    long kept, received;
} words;
#else
static struct {
    long received, kept;
} words;
#endif

int main(void)
{
    shmem_init();
    shmem_long_p(&words.received, 1, (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_barrier_all();
    EXPECT(words.received == 1 && words.kept == 0);
    shmem_finalize();
    return 0;
}
