/* The whole engine of one PE, over a transport that counts, and plays the rest of a large job. Time
 * is simulated too, so the counts do not depend on this machine's speed or load. */
#include "base/settings.h"
#include "base/sleepers.h"
#include "transports/engine/channel.h"
#include "transports/engine/net.h"
#include "transports/engine/path.h"
#include "transports/modules/loader.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    /* As UCX on TCP. */
    MESSAGE_BYTES = 257 << 10,
    OPERATION_NS = 50,
    POLL_NS = 300,
    SEND_NS = 10000,
    ROUND_TRIP_NS = 50000,

    MS = 1000000,
    NODE = 128,
    LEAST_BATCH = 100,
    MOST_MIB = 32
};

static struct sh_job job;
static int node_size, *node_of;
static uint64_t round_trip_ns;
static struct sh_net_context *context;
static const struct sh_place word = {SH_SEGMENT_HEAP, 0};

static struct {
    _Atomic uint64_t messages, records, misdelivered, connections, look_ups, program_polls;
} counts;
static atomic_bool last_pe_was_reached;

/* The clock, which the linker puts in the place of the real one */

static _Atomic uint64_t clock_ns = 1000ULL * MS;
static _Thread_local bool is_program_thread;

uint64_t __wrap_sh_now_ns(void);
uint64_t __wrap_sh_now_ns(void)
{
    return atomic_load_explicit(&clock_ns, memory_order_relaxed);
}

static void spend(uint64_t ns)
{
    if (is_program_thread)
        atomic_store_explicit(&clock_ns, __wrap_sh_now_ns() + ns, memory_order_relaxed);
}

/* Only the program's thread moves the clock, so its sleeps are short. */
void __wrap_sh_sleeper_sleep(uint32_t ticket, uint64_t ns);
void __wrap_sh_sleeper_sleep(uint32_t ticket, uint64_t ns)
{
    (void)ticket;
    spend(sh_min(ns, MS));
    sh_wake(job.me);
}

/* The transport. A message keeps its buffer until its answer is back. */

static const struct sh_transport_host *host;
static struct sh_port *port;
static struct sh_work *under_way, **under_way_end;
static uint64_t *answers_sent; /* by PE */

static struct sh_endpoint *open_endpoint(struct sh_port *owner, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    (void)error;
    port = owner;
    under_way = NULL;
    under_way_end = &under_way;
    *address_size = 200;
    return address;
}

static void close_endpoint(struct sh_endpoint *endpoint)
{
    (void)endpoint;
}

static void close_transport(void) {}

static struct sh_route *connect_route(struct sh_endpoint *endpoint, struct sh_channel *channel,
                                      const void *address, size_t address_size)
{
    (void)channel, (void)address, (void)address_size;
    counts.connections++;
    return (struct sh_route *)endpoint;
}

static enum sh_start_result start(struct sh_endpoint *endpoint, struct sh_work *work)
{
    (void)endpoint;
    spend(SEND_NS);
    counts.messages++;
    work->scratch[0] = (void *)(uintptr_t)(__wrap_sh_now_ns() + round_trip_ns);
    work->next = NULL;
    *under_way_end = work;
    under_way_end = &work->next;
    return SH_WORK_STARTED;
}

/* An update's value is the PE that it is meant for, and a get is answered with the PE's number. */
static void answer(const struct sh_work *work)
{
    static struct {
        struct sh_batch_header header;
        uint64_t words[MESSAGE_BYTES / SH_WORD];
    } reply;
    const struct sh_batch_header *header = work->local;
    const uint64_t *record = (const uint64_t *)(header + 1);
    const uint64_t *end = record + (work->size - sizeof *header) / SH_WORD;
    int receiver = work->channel->pe;
    size_t length = 0;
    if (header->sequence == 0)
        record += 1 + sh_record_padded(port->address_size) / SH_WORD;
    counts.records += (uint64_t)(end - record) / 2;
    for (; record < end; record += 2) {
        int target = header->target_bits ? (int)(*record >> (64 - header->target_bits)) : 0;
        uint64_t pe = (uint64_t)(target ? node_of[receiver] + target - 1 : receiver);
        if (*record % (1 << SH_HEAD_SEGMENT_SHIFT) == SH_RECORD_GET) {
            reply.words[length++] =
                sh_record_head(SH_RECORD_REPLY, (struct sh_place){.offset = sizeof pe});
            reply.words[length++] = pe;
        } else if (record[1] != pe) {
            counts.misdelivered++;
        }
        if (pe == (uint64_t)job.npes - 1)
            last_pe_was_reached = true;
    }
    reply.header = (struct sh_batch_header){
        .pe = (uint32_t)receiver, .sequence = answers_sent[receiver]++, .executed = header->issued};
    host->received(port, &reply, sizeof reply.header + length * SH_WORD);
}

static bool poll_endpoint(struct sh_endpoint *endpoint)
{
    (void)endpoint;
    spend(POLL_NS);
    counts.program_polls += is_program_thread;
    bool any = false;
    for (struct sh_work *work;
         (work = under_way) && (uintptr_t)work->scratch[0] <= __wrap_sh_now_ns(); any = true) {
        under_way = work->next;
        if (!under_way)
            under_way_end = &under_way;
        answer(work);
        host->finished(work);
    }
    return any;
}

static int arm(struct sh_endpoint *endpoint)
{
    (void)endpoint;
    return SH_ARM_NEVER;
}

const struct sh_transport *sh_transport_open(const struct sh_transport_host *library,
                                             struct sh_transport_traits *traits,
                                             struct sh_error *error)
{
    (void)error;
    static const struct sh_transport transport = {.close = close_transport,
                                                  .open_endpoint = open_endpoint,
                                                  .close_endpoint = close_endpoint,
                                                  .connect = connect_route,
                                                  .start = start,
                                                  .poll = poll_endpoint,
                                                  .arm = arm};
    host = library;
    *traits = (struct sh_transport_traits){.name = "mock",
                                           .message_size = MESSAGE_BYTES,
                                           .tail_from = SIZE_MAX,
                                           .write_from = SIZE_MAX,
                                           .read_from = SIZE_MAX};
    return &transport;
}

/* The launcher */

static void publish(const char *name, const void *bytes, size_t size)
{
    (void)name, (void)bytes, (void)size;
}

static void exchange(void) {}

static void *lookup(int pe, const char *name, size_t *size)
{
    static const char entry[] = "mock\0a";
    (void)pe, (void)name;
    counts.look_ups++;
    *size = sizeof entry;
    return memcpy(sh_alloc(1, sizeof entry), entry, sizeof entry);
}

/* The PE */

static size_t bytes_before, most_bytes;
static uint64_t *fetched; /* by PE */
static void *sleepers;

/* All that is allocated, touched or not. A sanitizer's allocator reports nothing. */
static size_t allocated_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 info = mallinfo2();
#else
    struct mallinfo info = mallinfo();
#endif
    return (size_t)info.uordblks + (size_t)info.hblkhd;
}

static void start_job(int npes, int pes_per_node)
{
    static int own_node[NODE];
    node_size = pes_per_node;
    for (int pe = 0; pe < node_size; pe++)
        own_node[pe] = pe;
    job = (struct sh_job){.me = node_size - 1,
                          .npes = npes,
                          .node_pes = own_node,
                          .node_size = node_size,
                          .node_rank = node_size - 1,
                          .publish = publish,
                          .exchange = exchange,
                          .lookup = lookup};
    node_of = sh_alloc((size_t)npes, sizeof *node_of);
    for (int pe = 0; pe < npes; pe++)
        node_of[pe] = pe - pe % node_size;
    answers_sent = sh_alloc((size_t)npes, sizeof *answers_sent);
    fetched = sh_alloc((size_t)npes, sizeof *fetched);
    sleepers = sh_alloc(sh_sleepers_bytes(npes), 1);
    sh_sleepers_start(sleepers, job.me, npes);
    round_trip_ns = ROUND_TRIP_NS;

    bytes_before = most_bytes = allocated_bytes();
    sh_net_start(&job);
    sh_net_use_gateways(node_of, (struct sh_place){SH_SEGMENT_CONTROL, 0});
    context = sh_net_context_create(false);
    counts.messages = counts.records = counts.connections = counts.look_ups = 0;
    last_pe_was_reached = false;
}

static void stop_job(void)
{
    sh_net_context_destroy(context);
    context = NULL;
    sh_net_stop();
    free(node_of);
    free(answers_sent);
    free(fetched);
    free(sleepers);
    assert_int_equal(counts.misdelivered, 0);
}

static int stop_failed_job(void **state)
{
    (void)state;
    if (context)
        stop_job();
    return 0;
}

static void update(int pe)
{
    spend(OPERATION_NS);
    sh_net_atomic(context, pe, word, (struct sh_atomic){SH_ATOMIC_ADD, SH_WORD, (uint64_t)pe, 0},
                  NULL, SH_NET_NONBLOCKING);
}

static void get(int pe)
{
    spend(OPERATION_NS);
    sh_net_get(context, pe, &fetched[pe], word, sizeof *fetched, SH_NET_NONBLOCKING);
}

/* To random PEs of other nodes, below `end_pe`. */
static void stream(void (*operate)(int pe), size_t count, int end_pe)
{
    static unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++) {
        operate(node_size + (int)(nrand48(random) % (end_pe - node_size)));
        if (i % 32768 == 0)
            most_bytes = sh_max(most_bytes, allocated_bytes());
    }
}

/* One stream that fills the budget is kept, for its races. */
static void skip_under_thread_sanitizer(void)
{
#ifdef __SANITIZE_THREAD__
    print_message("these streams would take minutes\n");
    skip();
#endif
}

static size_t other_nodes(void)
{
    return (size_t)(job.npes - 1) / (size_t)node_size;
}

/* Returns the operations in a message. The stream is long enough to fill every batch. */
static size_t measure(const char *name, void (*operate)(int pe))
{
    size_t count = sh_min(sh_max(4000 * other_nodes(), 1 << 17), 1 << 22);
    stream(operate, count, job.npes);
    sh_net_quiet(context);
    assert_int_equal(counts.records, count);
    size_t batch = count / counts.messages;
    print_message("%6d PEs, %3d a node: %4zu %s a message, %4.1f MiB\n", job.npes, node_size, batch,
                  name, (double)(most_bytes - bytes_before) / SH_MIB);
    assert_int_equal(counts.connections, other_nodes());
    assert_int_equal(counts.look_ups, other_nodes());
    return batch;
}

static size_t expect_batching(const char *name, void (*operate)(int pe))
{
    size_t batch = measure(name, operate);
    assert_in_range(batch, LEAST_BATCH, SIZE_MAX);
    assert_in_range(most_bytes - bytes_before, 0, MOST_MIB * SH_MIB);
    return batch;
}

/* Twice the nodes share the same memory, so half the batch is no step. The margin is for the
 * buffers' sizes, which double too. */
static void follow_curve(int first_npes, int last_npes, int pes_per_node)
{
    size_t earlier = 0;
    for (int npes = first_npes; npes < 2 * last_npes; npes *= 2) {
        start_job(npes < last_npes ? npes : last_npes, pes_per_node);
        size_t batch = expect_batching("updates", update);
        assert_in_range(batch, earlier * 2 / 5, SIZE_MAX);
        earlier = batch;
        stop_job();
    }
}

static void updates_are_batched_on_large_nodes(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    follow_curve(2 * NODE, 100000, NODE);
}

static void updates_are_batched_on_nodes_of_one(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    follow_curve(1024, 4096, 1);
}

static void ten_times_the_nodes_still_gain(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    start_job(40960, 1);
    assert_in_range(measure("updates", update), LEAST_BATCH / 10, SIZE_MAX);
    assert_in_range(most_bytes - bytes_before, 0, 3 * MOST_MIB * SH_MIB);
    stop_job();
}

static void gets_are_batched(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    static const int shapes[][2] = {{100000, NODE}, {4096, 1}};
    for (size_t i = 0; i < 2; i++) {
        start_job(shapes[i][0], shapes[i][1]);
        expect_batching("gets", get);
        for (int pe = node_size; pe < job.npes; pe++)
            assert_true(fetched[pe] == (uint64_t)pe);
        stop_job();
    }
}

/* The windows fill, and the wait for them must not empty the other batches. */
static void a_slow_network_keeps_batches_large(void **state)
{
    (void)state;
    start_job(4096, 1);
    round_trip_ns = 50 * MS;
    expect_batching("updates on a slow network", update);
    stop_job();
}

static void update_and_lose_the_cpu(int pe)
{
    static unsigned calls;
    if (++calls % 50000 == 0)
        spend(4 * MS);
    update(pe);
}

static void an_interrupted_stream_keeps_its_batches(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    start_job(4096, 1);
    expect_batching("updates with pauses", update_and_lose_the_cpu);
    stop_job();
}

static void lone_operations_leave_at_once(void **state)
{
    (void)state;
    start_job(1000 * NODE, NODE);
    for (int node = 1; node < 1000; node++) {
        spend(3 * SEND_NS);
        update(node * NODE);
        assert_int_equal(counts.messages, node);
    }
    stream(update, 100000, job.npes);
    sh_net_quiet(context);
    uint64_t before = counts.messages;
    update(NODE);
    assert_int_equal(counts.messages, before + 1);
    stop_job();
}

static void a_batch_that_the_stream_leaves_behind_is_sent(void **state)
{
    (void)state;
    start_job(10 * NODE, NODE);
    stream(update, 1000, 9 * NODE);
    uint64_t before = counts.messages;
    update(job.npes - 1);
    assert_in_range(counts.messages, before, before + 1); /* the timer may tick */
    stream(update, 12 * MS / OPERATION_NS, 9 * NODE);     /* a tick for each of the 9 batches */
    assert_true(last_pe_was_reached);
    stop_job();
}

static void a_slow_stream_feeds_its_pipeline(void **state)
{
    (void)state;
    enum { COUNT = 4000, WORK_NS = 5000 };
    start_job(2, 1);
    for (int i = 0; i < COUNT; i++) {
        spend(WORK_NS);
        update(1);
    }
    assert_in_range(counts.messages, COUNT * WORK_NS / (MS / 2), COUNT * WORK_NS / (10 * SEND_NS));
    stop_job();
}

/* Its progress thread takes it for active, and leaves the requests of others to it. */
static void a_pe_that_keeps_sending_also_polls(void **state)
{
    (void)state;
    enum { COUNT = 100 };
    start_job(2 * NODE, NODE);
    counts.program_polls = 0;
    for (int i = 0; i < COUNT; i++) {
        spend(3 * ROUND_TRIP_NS);
        update(NODE + i);
    }
    assert_in_range(counts.program_polls, COUNT / 2, COUNT);
    stop_job();
}

static void the_end_of_a_stream_needs_no_further_call(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    start_job(100 * NODE, NODE);
    stream(update, COUNT, job.npes);
    assert_in_range(counts.records, 0, COUNT / 2);
    /* Only the progress thread sends now, and the round trip takes it no time. */
    sh_port_lock(port);
    round_trip_ns = 0;
    sh_port_unlock(port);
    spend(3 * MS);
    while (counts.records < COUNT)
        usleep(100);
    stop_job();
}

static void only_a_few_favourite_pes_get_a_channel(void **state)
{
    (void)state;
    start_job(2 * NODE, NODE);
    for (int round = 0; round < 2 * SH_SHORTCUT_AFTER; round++)
        for (int pe = NODE; pe < NODE + 4; pe++)
            sh_net_get(context, pe, &fetched[pe], word, sizeof *fetched, SH_NET_BLOCKING);
    assert_int_equal(counts.connections, 1);
    for (int pe = NODE; pe < job.npes; pe++) {
        for (int round = 0; round < 2 * SH_SHORTCUT_AFTER; round++) {
            update(pe);
            sh_net_quiet_pes(context, &pe, 1);
        }
    }
    assert_int_equal(counts.connections, 1 + SH_MAX_SHORTCUTS);
    assert_int_equal(counts.records, (4 + NODE) * 2 * SH_SHORTCUT_AFTER);
    stop_job();
}

static void a_shortcut_waits_until_nothing_is_in_flight(void **state)
{
    (void)state;
    start_job(2 * NODE, NODE);
    round_trip_ns = 50 * MS;
    for (int i = 0; i < 10 * SH_SHORTCUT_AFTER; i++)
        update(NODE);
    assert_int_equal(counts.connections, 1);
    sh_net_quiet(context);
    update(NODE);
    assert_int_equal(counts.connections, 2);
    stop_job();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(updates_are_batched_on_large_nodes, stop_failed_job),
        cmocka_unit_test_teardown(updates_are_batched_on_nodes_of_one, stop_failed_job),
        cmocka_unit_test_teardown(ten_times_the_nodes_still_gain, stop_failed_job),
        cmocka_unit_test_teardown(gets_are_batched, stop_failed_job),
        cmocka_unit_test_teardown(a_slow_network_keeps_batches_large, stop_failed_job),
        cmocka_unit_test_teardown(an_interrupted_stream_keeps_its_batches, stop_failed_job),
        cmocka_unit_test_teardown(lone_operations_leave_at_once, stop_failed_job),
        cmocka_unit_test_teardown(a_batch_that_the_stream_leaves_behind_is_sent, stop_failed_job),
        cmocka_unit_test_teardown(a_slow_stream_feeds_its_pipeline, stop_failed_job),
        cmocka_unit_test_teardown(a_pe_that_keeps_sending_also_polls, stop_failed_job),
        cmocka_unit_test_teardown(the_end_of_a_stream_needs_no_further_call, stop_failed_job),
        cmocka_unit_test_teardown(only_a_few_favourite_pes_get_a_channel, stop_failed_job),
        cmocka_unit_test_teardown(a_shortcut_waits_until_nothing_is_in_flight, stop_failed_job),
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    is_program_thread = true;
    sh_settings.batch = true;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
