/* What the network costs, for the tests to read from SHMEM_DEBUG or from the kernel. */
#include "scenario.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <time.h>

enum { STREAM = 20000, PAIRS = 500, COLLECTIVES = 100 };

static long word;

static void nothing(void) {}

static void stream(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_atomic_inc(&word, 1);
    shmem_barrier_all();
    EXPECT_EQUAL(word, me == 1 ? STREAM : 0);
}

/* Streams of the other operations that are batched. */

static long words[STREAM];

static void puts_of_two(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_put(words, words, 2, 1);
}

static void scalar_puts(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_p(&words[i], i, 1);
}

static void strided_puts(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_iput(words, words, 3, 2, 4, 1);
}

static void signalled_puts(void)
{
    static uint64_t signal;
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_put_signal(words, words, 2, &signal, 1, SHMEM_SIGNAL_ADD, 1);
}

static void gets_nbi(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_get_nbi(&words[i], &word, 1, 1);
}

static void fetches_nbi(void)
{
    for (long i = 0; me == 0 && i < STREAM; i++)
        shmem_long_atomic_fetch_inc_nbi(&words[i], &word, 1);
}

/* The first put of each pair finds the channel idle. */
static void pairs(void)
{
    for (long i = 0; me == 0 && i < PAIRS; i++) {
        shmem_long_p(&words[0], i, 1);
        shmem_long_p(&words[1], i, 1);
        shmem_quiet();
    }
}

static void pairs_in_session(void)
{
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    pairs();
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

static void barriers(void)
{
    for (int i = 0; i < COLLECTIVES; i++)
        shmem_barrier_all();
}

static void sums(void)
{
    static long one = 1, sum[2];
    for (int i = 0; i < COLLECTIVES; i++) {
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum[i % 2], &one, 1);
        EXPECT_EQUAL(sum[i % 2], npes);
    }
}

static void all_to_all(void)
{
    static long sum;
    for (int step = 0; step < npes; step++)
        shmem_long_atomic_add(&sum, me, (me + step) % npes);
    shmem_barrier_all();
    EXPECT_EQUAL(sum, npes * (npes - 1) / 2);
}

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(INADDR_LOOPBACK);
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static void loopback_only(void)
{
    int listeners = 0;
    for (int fd = 0; fd < 1024; fd++) {
        struct sockaddr_storage address = {0};
        int listens = 0;
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
        if (listens && (address.ss_family == AF_INET || address.ss_family == AF_INET6)) {
            EXPECT(is_loopback(&address));
            listeners++;
        }
    }
    EXPECT(listeners > 0);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* PE 0 sleeps, and the others wait for it in a barrier. */
static void idle(void)
{
    enum { SECONDS = 4 };
    double before = cpu_seconds();
    if (me == 0)
        sleep(SECONDS);
    shmem_barrier_all();
    double share = (cpu_seconds() - before) / SECONDS;
    printf("PE %d used %.2f%% of a core\n", me, 100 * share);
    EXPECT(share < 0.01);
}

static long private_kib(void)
{
    static const char field[] = "RssAnon:";
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    EXPECT(status);
    for (char line[128]; fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtol(line + strlen(field), NULL, 10);
    fclose(status);
    EXPECT(kib > 0);
    return kib;
}

static void private_memory(void)
{
    printf("PE %d: %ld KiB\n", me, private_kib());
}

/* The contexts last until finalize. */
static void use_private_contexts(int count)
{
    static long counter;
    shmem_ctx_t contexts[count];
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(shmem_ctx_create(SHMEM_CTX_PRIVATE, &contexts[i]), 0);
    for (int i = 0; i < count; i++)
        for (int pe = 0; pe < npes; pe++)
            shmem_ctx_long_atomic_fetch_inc(contexts[i], &counter, pe);
    shmem_barrier_all();
    EXPECT_EQUAL(counter, count * npes);
}

static void two_contexts(void)
{
    use_private_contexts(2);
}

static void many_contexts(void)
{
    use_private_contexts(100);
    EXPECT(private_kib() > 0); /* the program can still open a file */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"nothing", nothing},
        {"stream", stream},
        {"puts", puts_of_two},
        {"scalar-puts", scalar_puts},
        {"strided-puts", strided_puts},
        {"signalled-puts", signalled_puts},
        {"gets", gets_nbi},
        {"fetches", fetches_nbi},
        {"pairs", pairs},
        {"pairs-in-session", pairs_in_session},
        {"two-contexts", two_contexts},
        {"many-contexts", many_contexts},
        {"barriers", barriers},
        {"sums", sums},
        {"all-to-all", all_to_all},
        {"loopback-only", loopback_only},
        {"idle", idle},
        {"private-memory", private_memory},
    };
    (void)argc;
    return run_scenarios(scenarios, LENGTH(scenarios), argv);
}
