/* Prints lines without flushing, and then ends in the way that the first argument names. */
#include "expect.h"

#include <signal.h>
#include <string.h>

static long never;

int main(int argc, char **argv)
{
    EXPECT(argc > 1);
    const char *how = argv[1];
    if (strcmp(how, "own-buffer") == 0)
        setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    puts("before init");
    shmem_init();
    printf("PE %d works\n", shmem_my_pe());
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        if (strcmp(how, "abort") == 0 || strcmp(how, "own-buffer") == 0)
            abort();
        if (strcmp(how, "kill") == 0)
            raise(SIGKILL);
        if (strcmp(how, "exit") == 0)
            _exit(3);
        if (strcmp(how, "misuse") == 0)
            shmem_long_p(&never, 1, -1);
    }
    dprintf(STDOUT_FILENO, "pid %d\n", getpid());
    shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1);
}
