/* short_of_memory PE KIB: that PE may map only so much more when PE 0 starts to use a context. */
#include "expect.h"

#include <string.h>
#include <sys/resource.h>

enum { WORDS = 1000, PUTS = 1000, SPARE_BYTES = 2048 };

static rlim_t data_kib(void)
{
    static const char field[] = "VmData:";
    rlim_t kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    EXPECT(status);
    for (char line[128]; fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoul(line + strlen(field), NULL, 10);
    fclose(status);
    EXPECT(kib > 0);
    return kib;
}

/* What malloc holds free varies from run to run, and would decide which allocation fails. So it is
 * used up, but for a block that serves Symheap's own record of the connection. */
static void leave_only(rlim_t kib)
{
    static void *volatile spare, *volatile taken;
    spare = malloc(SPARE_BYTES);
    rlim_t used = data_kib() << 10, allowed = used + (kib << 10);
    EXPECT_EQUAL(setrlimit(RLIMIT_DATA, &(struct rlimit){used, allowed}), 0);
    do
        taken = malloc(SPARE_BYTES);
    while (taken);
    free(spare);
    EXPECT_EQUAL(setrlimit(RLIMIT_DATA, &(struct rlimit){allowed, allowed}), 0);
}

int main(int argc, char **argv)
{
    static long words[WORDS];
    EXPECT_EQUAL(argc, 3);
    shmem_init();
    shmem_ctx_t context;
    EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    if (shmem_my_pe() == strtol(argv[1], NULL, 10))
        leave_only(strtoul(argv[2], NULL, 10));
    shmem_barrier_all();
    for (int i = 0; shmem_my_pe() == 0 && i < PUTS; i++)
        shmem_ctx_long_put(context, words, words, WORDS, 1);
    shmem_ctx_quiet(context);
    shmem_finalize();
    return 0;
}
