/* Mapping the neighbours when descriptors are short, or a socket is out of reach. */
#include "memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_cut_off;

/* As in a network namespace of its own, but with the launcher in reach. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    if (is_cut_off && address.__sockaddr__->sa_family == AF_UNIX &&
        strncmp(address.__sockaddr_un__->sun_path + 1, "symheap", 7) == 0) {
        errno = ECONNREFUSED;
        return -1;
    }
    return ((__typeof__(connect) *)dlsym(RTLD_NEXT, "connect"))(fd, address, length);
}

/* Grows the heap. All PEs but `apart` must map each other's. */
static void expect_growth(int apart)
{
    size_t size = heap_info().size + MIB;
    long *block = shmem_malloc(size);
    expect_usable(block, size);
    long *last = block + size / sizeof *block - 1;
    *last = shmem_my_pe();
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        EXPECT_EQUAL(shmem_ptr(last, pe) != NULL,
                     pe == shmem_my_pe() || (pe != apart && shmem_my_pe() != apart));
        EXPECT_EQUAL(shmem_long_g(last, pe), pe);
    }
    shmem_free(block);
}

static void cut_off(char **arguments)
{
    const char *rank = getenv("PMIX_RANK");
    is_cut_off = rank && number(rank) == number(arguments[0]);
    shmem_init();
    expect_growth((int)number(arguments[0]));
}

/* Leaves three descriptors free, one of them for the new extent: the lowest or the highest. */
static void nearly_full(char **arguments)
{
    enum { LIMIT = 256, FREE = 3 };
    shmem_init();
    int fds[LIMIT], count = 0;
    if (shmem_my_pe() == (int)number(arguments[0])) {
        EXPECT_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}), 0);
        while ((fds[count] = dup(STDERR_FILENO)) >= 0)
            count++;
        for (int i = 0; i < FREE; i++)
            close(strcmp(arguments[1], "lowest") == 0 ? fds[i] : fds[count - 1 - i]);
    }
    expect_growth(-1);
}

static int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        count += access(path, F_OK) == 0;
    }
    return count;
}

static void keeps_no_descriptors(char **arguments)
{
    (void)arguments;
    shmem_init();
    int before = open_descriptors();
    EXPECT(before < shmem_n_pes());
    shmem_barrier_all();
    expect_growth(-1);
    EXPECT(open_descriptors() <= before + 2); /* its own extent's, and one that is changing hands */
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct test_case cases[] = {
        {"cut_off", cut_off},
        {"nearly_full", nearly_full},
        {"keeps_no_descriptors", keeps_no_descriptors},
        {NULL, NULL},
    };
    run_case(cases, argv);
    shmem_finalize();
    return 0;
}
