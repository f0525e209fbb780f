/* The floor: the same work with no library, by forked processes with bare loads, stores and
 * atomics on shared pages, or a bare TCP connection.
 *
 *   floor PROCESSES SECONDS LIMIT KERNEL[:BYTES]...
 */
#include "base/cpu.h"
#include "harness.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { MAX_PROCESSES = 64, HUGE_PAGE = 2 << 20, ARENA = 512 << 20 };

/* Process p owns the pth arena of one shared mapping. */
static char *arenas;
static size_t arena_used;
static struct control {
    atomic_long barriers[MAX_PROCESSES]; /* for a few processes, one shared line is fastest */
    _Alignas(SH_CACHE_LINE) long from_process_0;
} * control;
static bool oversubscribed;
static int sockets[2];

static void insist(bool succeeded, const char *call)
{
    if (succeeded)
        return;
    perror(call);
    _exit(EXIT_FAILURE);
}

static void *on_process(void *mine, int process)
{
    return (char *)mine + (ptrdiff_t)(process - me) * ARENA;
}

static void wait_for(atomic_long *word, long value)
{
    while (atomic_load_explicit(word, memory_order_acquire) < value)
        if (oversubscribed)
            sched_yield();
        else
            sh_cpu_relax();
}

static void barrier(void)
{
    static long passed;
    atomic_store_explicit(&control->barriers[me], ++passed, memory_order_release);
    for (int process = 0; process < processes; process++)
        wait_for(&control->barriers[process], passed);
}

static long from_process_0(long value)
{
    if (me == 0)
        control->from_process_0 = value;
    barrier();
    value = control->from_process_0;
    barrier();
    return value;
}

static size_t whole_huge_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* Huge pages where the kernel grants them, since a library may use them too. */
static void *allocate(size_t bytes)
{
    size_t length = whole_huge_pages(bytes);
    if (length > ARENA - arena_used)
        return NULL;
    char *block = arenas + (size_t)me * ARENA + arena_used;
    arena_used += length;
    for (size_t offset = 0; offset < length; offset += HUGE_PAGE)
        block[offset] = 0;
    madvise(block, length, MADV_COLLAPSE);
    return block;
}

static void release(void *block, size_t bytes)
{
    (void)block;
    arena_used -= whole_huge_pages(bytes);
}

static void put_stream(long count)
{
    volatile long *words = on_process(buffers.dest, 1);
    if (me != 0)
        return;
    for (long i = 0; i < count; i++)
        words[i & (WINDOW - 1)] = i;
}

static void get_word(long count)
{
    const volatile long *words = on_process(buffers.source, 1);
    if (me != 0)
        return;
    for (long i = 0; i < count; i++)
        (void)words[i & (WINDOW - 1)];
}

static void fetch_add(long count)
{
    atomic_long *word = on_process(buffers.dest, 1);
    if (me != 0)
        return;
    long last = 0;
    for (long i = 0; i < count; i++)
        last = atomic_fetch_add(word, 1);
    require(last >= count - 1);
}

static void ping_pong(long count)
{
    static long ball;
    /* Words at the same offset of two huge pages would compete for a place in the cache. */
    atomic_long *words = buffers.dest, *mine = words + me * (WINDOW / 4);
    atomic_long *theirs = on_process(words + (1 - me) * (WINDOW / 4), 1 - me);
    for (long i = 0; i < count; i++) {
        ball++;
        if (me == 0)
            atomic_store_explicit(theirs, ball, memory_order_release);
        wait_for(mine, ball);
        if (me == 1)
            atomic_store_explicit(theirs, ball, memory_order_release);
    }
}

static void copy(void *dest, const void *source, size_t bytes)
{
    if (bytes == sizeof(long))
        memcpy(dest, source, sizeof(long));
    else
        memcpy(dest, source, bytes);
    atomic_signal_fence(memory_order_seq_cst); /* or the compiler may merge repeated copies */
}

static void put(long count)
{
    void *dest = on_process(buffers.dest, 1);
    for (long i = 0; me == 0 && i < count; i++) {
        copy(dest, buffers.source, buffers.bytes);
        sh_cpu_complete_stores();
    }
}

static void get(long count)
{
    const void *source = on_process(buffers.source, 1);
    for (long i = 0; me == 0 && i < count; i++)
        copy(buffers.dest, source, buffers.bytes);
}

static void strided_put(long count)
{
    double *dest = on_process(buffers.dest, 1);
    const double *source = buffers.source;
    size_t elements = buffers.bytes / sizeof(double) / STRIDE;
    for (long i = 0; me == 0 && i < count; i++) {
#pragma GCC unroll 4
        for (size_t k = 0; k < elements; k++)
            dest[k * STRIDE] = source[k];
        sh_cpu_complete_stores();
    }
}

static void warm_table(void)
{
    const volatile char *table = on_process(buffers.dest, 1);
    for (size_t offset = 0; offset < buffers.bytes; offset += PAGE)
        (void)table[offset];
}

static void random_add(long count)
{
    static unsigned long saved_state;
    atomic_long *table = on_process(buffers.dest, 1);
    size_t words = buffers.bytes / sizeof *table;
    unsigned long state = saved_state;
    if (me != 0)
        return;
    for (long i = 0; i < count; i++)
        atomic_fetch_add(&table[random_word(&state, words)], 1);
    saved_state = state;
}

static void barrier_all(long count)
{
    for (long i = 0; i < count; i++)
        barrier();
}

SH_VECTOR_CLONES static void add(double *restrict sum, const double *a, const double *b,
                                 size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum[i] = a[i] + b[i];
}

/* Each of two processes sums one half, and copies each piece to the other while it is cached. */
static void sum(long count)
{
    size_t length = buffers.bytes / sizeof(double), end = length * (size_t)(me + 1) / 2;
    double *dest = buffers.dest, *source = buffers.source;
    for (long i = 0; i < count; i++) {
        for (size_t at = length * (size_t)me / 2; at < end; at += WINDOW) {
            size_t piece = end - at < WINDOW ? end - at : WINDOW;
            add(dest + at, source + at, on_process(source + at, 1 - me), piece);
            memcpy(on_process(dest + at, 1 - me), dest + at, piece * sizeof *dest);
        }
        barrier();
    }
}

/* Each of two processes writes its word and a count into one line of the other's. The lines take
 * turns, since a process may be one sum ahead. */
static void sum_word(long count)
{
    static long done;
    struct letter {
        _Alignas(SH_CACHE_LINE) atomic_long number;
        double value;
    } *letters = buffers.dest;
    double total = 0;
    for (long i = 0; i < count; i++) {
        struct letter *pair = &letters[++done % 2 * 8];
        struct letter *theirs = on_process(&pair[4 * (1 - me)], 1 - me), *mine = &pair[4 * me];
        theirs->value = me + 1;
        atomic_store_explicit(&theirs->number, done, memory_order_release);
        wait_for(&mine->number, done);
        total = me + 1 + mine->value;
    }
    require(total == 3);
}

/* An alltoall waits for the sources and then for their readers. The row's own barrier is third. */
static void alltoall(long count)
{
    size_t each = buffers.bytes / (size_t)processes;
    char *dest = buffers.dest, *source = (char *)buffers.source + (size_t)me * each;
    for (long i = 0; i < count; i++) {
        barrier();
        for (int process = 0; process < processes; process++)
            copy(dest + (size_t)process * each, on_process(source, process), each);
        barrier();
        barrier();
    }
}

static void send_all(size_t bytes)
{
    insist(send(sockets[me], buffers.source, bytes, 0) == (ssize_t)bytes, "send");
}

static void receive_all(size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = recv(sockets[me], (char *)buffers.dest + done, bytes - done, MSG_DONTWAIT);
        insist(got > 0 || (got < 0 && errno == EAGAIN), "recv");
        done += got > 0 ? (size_t)got : 0;
    }
}

/* BYTES one way and one word back. */
static void tcp_round_trip(long count)
{
    for (long i = 0; i < count; i++) {
        if (me == 0)
            send_all(buffers.bytes);
        receive_all(me == 0 ? sizeof(long) : buffers.bytes);
        if (me == 1)
            send_all(sizeof(long));
    }
}

static const struct kernel kernels[] = {
    {"put_stream", .repeat = put_stream},
    {"get_word", .repeat = get_word},
    {"fetch_add", .repeat = fetch_add},
    {"ping_pong", .repeat = ping_pong},
    {"put", .repeat = put},
    {"get", .repeat = get},
    {"strided_put", .repeat = strided_put},
    {"random_add", .repeat = random_add, .prepare = warm_table},
    {"barrier_all", .repeat = barrier_all},
    {"sum_word", .repeat = sum_word},
    {"sum", .repeat = sum},
    {"alltoall", .repeat = alltoall},
    {"tcp_round_trip", .repeat = tcp_round_trip},
    {0},
};

static void connect_sockets(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    insist(bind(listener, generic, length) == 0 && listen(listener, 1) == 0 &&
               getsockname(listener, generic, &length) == 0,
           "listen");
    sockets[0] = socket(AF_INET, SOCK_STREAM, 0);
    insist(connect(sockets[0], generic, length) == 0, "connect");
    sockets[1] = accept(listener, NULL, NULL);
    for (int i = 0; i < 2; i++)
        insist(setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "accept");
    close(listener);
}

/* The arenas are aligned, because only then can they take huge pages. */
static void map_shared_memory(void)
{
    int shared = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE;
    size_t length = (size_t)processes * ARENA;
    char *room = mmap(NULL, length + HUGE_PAGE, PROT_NONE, shared, -1, 0);
    insist(room != MAP_FAILED, "mmap");
    arenas = mmap((void *)whole_huge_pages((uintptr_t)room), length, PROT_READ | PROT_WRITE,
                  shared | MAP_FIXED, -1, 0);
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, shared, -1, 0);
    insist(arenas != MAP_FAILED && control != MAP_FAILED, "mmap");
}

static void bind_to_cpu(void)
{
    cpu_set_t allowed, chosen;
    insist(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "sched_getaffinity");
    oversubscribed = processes > CPU_COUNT(&allowed);
    CPU_ZERO(&chosen);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == me % CPU_COUNT(&allowed))
            CPU_SET(cpu, &chosen);
    insist(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "sched_setaffinity");
}

static void fork_processes(void)
{
    for (int process = 1; process < processes && me == 0; process++) {
        pid_t child = fork();
        insist(child >= 0, "fork");
        if (child == 0) {
            me = process;
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        }
    }
}

int main(int argc, char **argv)
{
    processes = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (processes < 2 || processes > MAX_PROCESSES) {
        fprintf(stderr, "usage: floor PROCESSES SECONDS LIMIT KERNEL[:BYTES]...\n");
        return EXIT_FAILURE;
    }
    map_shared_memory();
    connect_sockets();
    fork_processes();
    bind_to_cpu();

    const struct kernel *tables[] = {kernels, NULL};
    struct platform platform = {tables, barrier, from_process_0, allocate, release};
    run_kernels(&platform, argc - 1, argv + 1);
    while (wait(NULL) > 0)
        continue;
    return EXIT_SUCCESS;
}
