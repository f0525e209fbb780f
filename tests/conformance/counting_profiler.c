/* Replaces a routine that shmem.h has inline, and reports how often it was called. */
#include <pshmem.h>
#include <stdio.h>

static int calls;

void shmem_long_p(long *dest, long value, int pe)
{
    calls++;
    pshmem_long_p(dest, value, pe);
}

void shmem_finalize(void)
{
    printf("shmem_long_p: %d\n", calls);
    pshmem_finalize();
}
