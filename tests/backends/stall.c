/* stall init|run: each PE prints its process id and waits to be killed, either within shmem_init
 * just after creating its heap, or later with a grown heap in use. */
#include "expect.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define BASE 0x2000000000
#define SIZE ((size_t)8 << 20)
#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

static _Noreturn void stall(void)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (;;)
        pause();
}

static int stall_in_init;

/* With huge pages off, the library's first advice on a new extent follows its creation. */
int madvise(void *address, size_t size, int advice)
{
    if (stall_in_init && (uintptr_t)address == BASE)
        stall();
    return (int)syscall(SYS_madvise, address, size, advice);
}

int main(int argc, char **argv)
{
    stall_in_init = argc > 1 && strcmp(argv[1], "init") == 0;
    if (stall_in_init) {
        setenv("SYMHEAP_BASE", TEXT_OF(BASE), 1);
        setenv("SYMHEAP_HUGE_PAGES", "off", 1);
    }
    shmem_init();
    EXPECT(!stall_in_init);
    char *block = shmem_malloc(SIZE);
    EXPECT(block);
    memset(block, 1, SIZE);
    shmem_barrier_all();
    stall();
}
