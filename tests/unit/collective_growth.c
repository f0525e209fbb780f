/* How the collectives' work grows with the number of PEs. The real algorithms run in forked
 * processes over a stand-in for the transfer layer, which counts every access to another PE.
 * With --table it prints the counts. */
#include "base/wait.h"
#include "runtime/coll/collectives.h"
#include "runtime/coll/placement.h"
#include "runtime/transfer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { MAX_PES = 64, MEDIUM = 4096, TIME_LIMIT_S = 60 };
enum work { BARRIER, SUM, SCAN, BROADCAST, FCOLLECT, COLLECT, ALLTOALL, MEDIUM_SUM, WORKS };
static const char *const work_names[WORKS] = {"barrier",       "8 B sum",      "8 B scan",
                                              "8 B broadcast", "8 B fcollect", "8 B collect",
                                              "8 B alltoall",  "4 KiB sum"};

struct segment {
    struct sh_scratch scratch;
    int node_of[MAX_PES];
    uint64_t source[MEDIUM / 8], dest[MEDIUM / 8];
};

static struct machine {
    struct segment segments[MAX_PES];
    /* A bit for each PE that wrote the line. */
    _Atomic uint64_t writers[WORKS][MAX_PES][sizeof(struct segment) / SH_CACHE_LINE];
    int accesses[WORKS][MAX_PES], remote_accesses[WORKS][MAX_PES];
    alignas(SH_CACHE_LINE) char sleepers[MAX_PES * SH_CACHE_LINE];
} * machine;

struct sh_state sh_state;
struct sh_space sh_space;
struct sh_context sh_default_context, sh_runtime_context;
static int work = -1;

static char *written(size_t offset, size_t bytes, int pe)
{
    for (size_t at = offset; work >= 0 && at < offset + bytes; at++)
        machine->writers[work][pe][at / SH_CACHE_LINE] |= UINT64_C(1) << sh_state.job.me;
    return (char *)&machine->segments[pe] + offset;
}

static void count_access(int pe)
{
    int me = sh_state.job.me;
    if (work < 0 || pe == me)
        return;
    machine->accesses[work][me]++;
    machine->remote_accesses[work][me] += sh_node_of(pe) != sh_node_of(me);
}

void sh_device_copies_finish(const char *routine)
{
    fail_msg("%s waits for a GPU", routine);
}

struct sh_place sh_require_symmetric(const char *routine, const void *address, size_t bytes)
{
    struct sh_place place;
    if (!sh_locate(address, bytes, &place))
        sh_die(routine, "%p is outside the segment", address);
    return place;
}

static size_t offset_of(const void *address)
{
    return sh_require_symmetric(NULL, address, 1).offset;
}

void sh_put_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine)
{
    (void)context, (void)routine;
    if (!bytes)
        return;
    count_access(pe);
    memmove(written(offset_of(dest), bytes, pe), source, bytes);
}

void sh_put_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine)
{
    sh_put_slowly(dest, source, bytes, pe, context, routine);
}

void sh_get_slowly(void *dest, const void *source, size_t bytes, int pe, struct sh_context *context,
                   const char *routine)
{
    (void)context, (void)routine;
    count_access(pe);
    memmove(dest, (char *)&machine->segments[pe] + offset_of(source), bytes);
}

void sh_get_nbi_slowly(void *dest, const void *source, size_t bytes, int pe,
                       struct sh_context *context, const char *routine)
{
    sh_get_slowly(dest, source, bytes, pe, context, routine);
}

void sh_net_put_signal(struct sh_net_context *context, int pe, struct sh_place dest,
                       const void *source, size_t bytes, struct sh_place signal,
                       struct sh_atomic update, enum sh_net_mode mode)
{
    (void)context, (void)mode;
    count_access(pe);
    if (bytes)
        memcpy(written(dest.offset, bytes, pe), source, bytes);
    sh_local_atomic(written(signal.offset, update.width, pe), update);
    sh_wake(pe);
}

void sh_put_signal(const char *routine, struct sh_context *context, void *dest, const void *source,
                   size_t bytes, uint64_t *signal, struct sh_atomic update, int pe,
                   enum sh_net_mode mode)
{
    struct sh_place data =
        bytes ? sh_require_symmetric(routine, dest, bytes) : (struct sh_place){0};
    sh_net_put_signal(context->net, pe, data, source, bytes,
                      sh_require_symmetric(routine, signal, 1), update, mode);
}

/* Linked, but out of reach with dense buffers and no mappings, sessions or network context. */
void sh_put_mapped(const void *dest, const void *source, size_t bytes, int pe, void *mapped)
{
    (void)dest, (void)source, (void)bytes, (void)pe, (void)mapped;
    abort();
}

void sh_get_mapped_followed(void *dest, const void *mapped, size_t bytes)
{
    (void)dest, (void)mapped, (void)bytes;
    abort();
}

void sh_put_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe)
{
    (void)routine, (void)context, (void)dest, (void)source, (void)strides, (void)pe;
    abort();
}

void sh_get_strided(const char *routine, struct sh_context *context, void *dest, const void *source,
                    struct sh_strides strides, int pe)
{
    sh_put_strided(routine, context, dest, source, strides, pe);
}

void sh_update_queue_drain(struct sh_update_queue *queue)
{
    (void)queue;
    abort();
}

void sh_net_push(struct sh_net_context *context, int pe)
{
    (void)context, (void)pe;
    abort();
}

void sh_net_quiet(struct sh_net_context *context)
{
    (void)context;
    abort();
}

/* Every source word is 1. Returns whether the last word of the result is right. */
static bool do_work(struct sh_comm *comm, uint64_t *dest, const uint64_t *source)
{
    const char *name = work_names[work];
    uint64_t size = (uint64_t)comm->members.pes.size;
    size_t bytes = work == MEDIUM_SUM ? MEDIUM : 8;
    switch (work) {
    case BARRIER:
        sh_sync(name, comm);
        return true;
    case SCAN:
        sh_scan(name, comm, dest, source, bytes, SH_KERNEL(sum, uint64_t), true);
        return *dest == (uint64_t)comm->members.rank + 1;
    case BROADCAST:
        sh_broadcast_on_host(name, comm, dest, source, bytes, 1, true);
        return *dest == 1;
    case FCOLLECT:
    case COLLECT:
        (work == COLLECT ? sh_collect_on_host : sh_fcollect_on_host)(name, comm, dest, source,
                                                                     bytes);
        return dest[size - 1] == 1;
    case ALLTOALL:
        sh_alltoall_on_host(name, comm, dest, source, 1, 1, 1, bytes);
        return dest[size - 1] == 1;
    default:
        sh_reduce(name, comm, dest, source, bytes, SH_ARITHMETIC(sum, uint64_t));
        return dest[bytes / 8 - 1] == size;
    }
}

/* The PEs are dealt round the nodes. No peer is mapped, so that every access comes by here. */
static bool run_pe(int me, int npes, int nodes)
{
    static struct sh_peer peers[MAX_PES];
    static struct sh_comm comm;
    struct segment *own = &machine->segments[me];
    int lowest_of_node = me % nodes;
    struct sh_pe_set world = {.stride = 1, .size = npes};
    sh_state.job = (struct sh_job){
        .me = me, .npes = npes, .node_pes = &lowest_of_node, .node_size = npes / nodes};
    sh_space =
        (struct sh_space){.npes = (unsigned)npes, .copying_npes = (unsigned)npes, .peers = peers};
    sh_space.own[SH_SEGMENT_CONTROL] = (struct sh_view){sizeof *own, (char *)own};
    sh_runtime_context.members = world;
    sh_wait_set_load(npes, 1);
    sh_sleepers_start(machine->sleepers, me, npes);

    sh_placement_learn(own->node_of, &own->scratch, true);
    sh_comm_open(&comm, (struct sh_group){world, me}, &own->scratch);
    for (size_t i = 0; i < MEDIUM / 8; i++)
        own->source[i] = 1;
    bool right = true;
    for (work = 0; work < WORKS; work++) {
        memset(own->dest, 0, sizeof own->dest);
        right &= do_work(&comm, own->dest, own->source);
    }
    return right;
}

/* Each is the most over all PEs, or over all cache lines. */
struct counts {
    int accesses[WORKS], remote_accesses[WORKS], writers[WORKS];
};

static void raise_to(int *most, int value)
{
    if (value > *most)
        *most = value;
}

static struct counts tally(void)
{
    struct counts most = {0};
    for (int i = 0; i < WORKS; i++) {
        for (int pe = 0; pe < MAX_PES; pe++) {
            raise_to(&most.accesses[i], machine->accesses[i][pe]);
            raise_to(&most.remote_accesses[i], machine->remote_accesses[i][pe]);
            for (size_t line = 0; line < sizeof(struct segment) / SH_CACHE_LINE; line++)
                raise_to(&most.writers[i], __builtin_popcountll(machine->writers[i][pe][line]));
        }
    }
    return most;
}

static struct counts measure(int npes, int nodes)
{
    machine =
        mmap(NULL, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(machine, MAP_FAILED);
    for (int pe = 0; pe < npes; pe++) {
        if (fork() == 0) {
            alarm(TIME_LIMIT_S);
            _exit(run_pe(pe, npes, nodes) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    }
    int status, succeeded = 0;
    while (wait(&status) > 0)
        succeeded += status == 0;
    assert_int_equal(succeeded, npes);
    struct counts counts = tally();
    munmap(machine, sizeof *machine);
    return counts;
}

/* From 8 PEs to 64 a logarithm doubles, where work that visits every PE grows ninefold. */
static void work_within_a_node_grows_as_a_logarithm(void **state)
{
    (void)state;
    struct counts few = measure(8, 1), many = measure(64, 1);
    for (int i = 0; i < WORKS; i++) {
        assert_in_range(many.accesses[i], 1, 4 * few.accesses[i]);
        assert_in_range(few.writers[i], 1, 4);
        assert_in_range(many.writers[i], 1, 8);
    }
}

static void messages_between_nodes_grow_as_a_logarithm(void **state)
{
    (void)state;
    struct counts few = measure(16, 8), many = measure(64, 32);
    for (int i = 0; i < WORKS; i++)
        assert_in_range(many.remote_accesses[i], 1, 3 * few.remote_accesses[i]);
}

static void print_table(void)
{
    printf("The busiest PE's accesses on one node / the most writers of a cache line / the busiest "
           "PE's transfers with a node for each\n");
    for (int npes = 2; npes <= MAX_PES; npes *= 2) {
        struct counts together = measure(npes, 1), apart = measure(npes, npes);
        printf("%2d PEs:", npes);
        for (int i = 0; i < WORKS; i++)
            printf("  %s %d/%d/%d", work_names[i], together.accesses[i], together.writers[i],
                   apart.remote_accesses[i]);
        printf("\n");
    }
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--table") == 0) {
        print_table();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_within_a_node_grows_as_a_logarithm),
        cmocka_unit_test(messages_between_nodes_grow_as_a_logarithm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
