/* A port's channels and buffers over a transport that sends nowhere. */
#include "base/sleepers.h"
#include "transports/engine/buffer.h"
#include "transports/engine/context.h"
#include "transports/engine/endpoint.h"
#include "transports/engine/fatal.h"
#include "transports/engine/receive.h"
#include "transports/engine/state.h"
#include "transports/engine/work.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { PES = 3, NEIGHBOUR = 2, BATCHES = 6, ROUNDS = 20000 };

static uint64_t word, neighbours_words[3]; /* all the symmetric memory there is */
static struct sh_port *port;
static bool has_refused;

/* Stands in for fatal.c, which records one failure in a process. */
void sh_network_die_later(const char *format, ...)
{
    (void)format;
    has_refused = true;
}

static unsigned waits;

void sh_await_room(struct sh_channel *channel, size_t bytes)
{
    sh_channel_make_room_for_request(channel, bytes);
    waits++;
}

static struct sh_endpoint *open_endpoint(struct sh_port *owner, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    (void)owner, (void)address_size, (void)error;
    return address;
}

static void close_endpoint(struct sh_endpoint *endpoint)
{
    (void)endpoint;
}

static int open_port(void **state)
{
    (void)state;
    static const int node[] = {0, NEIGHBOUR};
    static const struct sh_job job = {.npes = PES, .node_pes = node, .node_size = 2};
    static const struct sh_transport transport = {.open_endpoint = open_endpoint,
                                                  .close_endpoint = close_endpoint};
    sh_network = (struct sh_network){.job = &job,
                                     .transport = &transport,
                                     .traits.message_size = SH_MIN_MESSAGE,
                                     .largest_data = sizeof word};
    sh_space.own[SH_SEGMENT_HEAP] = (struct sh_view){sizeof word, (char *)&word};
    static struct sh_peer peers[PES];
    static uint64_t sleepers[64];
    peers[NEIGHBOUR].view[SH_SEGMENT_HEAP] =
        (struct sh_view){sizeof neighbours_words, (char *)neighbours_words};
    sh_space.peers = peers;
    sh_sleepers_start(sleepers, NEIGHBOUR, PES); /* the tests sleep in its name */
    word = 0;
    port = sh_port_open(NULL);
    return 0;
}

static int close_port(void **state)
{
    (void)state;
    sh_port_close(port);
    return 0;
}

struct message {
    struct sh_batch_header header;
    uint64_t head, value;
};

/* Stores its own number, counted from 1. */
static struct message numbered(uint64_t sequence)
{
    struct sh_place place = {SH_SEGMENT_HEAP, 0};
    return (struct message){{.pe = 1, .sequence = sequence},
                            sh_record_word_head(SH_RECORD_STORE, place, 0, sizeof word),
                            sequence + 1};
}

static bool accepts(const struct message *message, size_t size)
{
    has_refused = false;
    sh_channels_receive(port, message, size);
    return !has_refused;
}

static size_t random_below(size_t limit)
{
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % limit;
}

/* In every other round, a batch that has been seen may come again. */
static void batches_run_in_order_and_repeats_are_refused(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        bool seen[BATCHES + 1] = {false};
        for (uint64_t executed = 0; executed < BATCHES;) {
            struct message message = numbered(random_below(BATCHES));
            bool is_repeat = seen[message.header.sequence];
            if (is_repeat && round % 2)
                continue;
            assert_int_equal(accepts(&message, sizeof message), !is_repeat);
            if (is_repeat) { /* the channel executes nothing more */
                message = numbered(executed);
                sh_channels_receive(port, &message, sizeof message);
                assert_int_equal(word, executed);
                break;
            }
            seen[message.header.sequence] = true;
            while (seen[executed])
                executed++;
            assert_int_equal(word, executed);
        }
        close_port(state);
        open_port(state);
    }
}

/* A refusal ends a job, so it ends the round. */
static void spoiled_headers_are_refused_or_harmless(void **state)
{
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (uint64_t sequence = 0; sequence < BATCHES; sequence++) {
            struct message message = numbered(sequence ^ 1);
            if (random_below(BATCHES) == 0)
                ((unsigned char *)&message)[random_below(sizeof message.header)] ^=
                    1U << random_below(8);
            if (!accepts(&message,
                         random_below(32) ? sizeof message : random_below(sizeof message))) {
                refused++;
                break;
            }
        }
        assert_in_range(word, 0, BATCHES);
        assert_int_equal(port->credits_used, 0);
        close_port(state);
        open_port(state);
    }
    assert_in_range(refused, ROUNDS / 10, ROUNDS - ROUNDS / 10); /* both sides were explored */
}

/* Returns whether the record woke the neighbour. */
static bool wakes_neighbour(enum sh_record_kind kind, size_t index, uint32_t bits, bool always)
{
    enum { TARGET = 2, TARGET_BITS = 2 };
    struct sh_place place = {SH_SEGMENT_HEAP, index * sizeof word};
    struct message message = {{.pe = 1,
                               .target_bits = TARGET_BITS,
                               .wakes = always,
                               .sequence = sh_channel_of(port, 1, 0)->batches_executed},
                              sh_record_target(TARGET, TARGET_BITS) |
                                  sh_record_word_head(kind, place, SH_ATOMIC_ADD, sizeof word),
                              sizeof word};
    uint32_t ticket = sh_sleeper_arm(bits);
    assert_true(accepts(&message, sizeof message));
    return sh_sleeper_was_woken(ticket);
}

static void a_gateway_wakes_a_target_that_waits_for_the_update(void **state)
{
    (void)state;
    const uint32_t watches = SH_SLEEPS | SH_WATCHES;
    sh_sleeper_watch(sh_numbers_of((struct sh_place){SH_SEGMENT_HEAP, sizeof word}, sizeof word));
    assert_false(wakes_neighbour(SH_RECORD_UPDATE, 0, watches, false));
    assert_false(wakes_neighbour(SH_RECORD_STORE, 2, watches, false));
    assert_false(wakes_neighbour(SH_RECORD_GET, 1, watches, false));
    assert_true(wakes_neighbour(SH_RECORD_STORE, 1, watches, false));
    assert_true(wakes_neighbour(SH_RECORD_UPDATE, 1, watches, false));
    assert_int_equal(neighbours_words[1], 2 * sizeof word);
    sh_sleeper_unwatch();

    /* In a barrier or a lock, only the runtime's own updates matter. */
    assert_false(wakes_neighbour(SH_RECORD_UPDATE, 1, SH_SLEEPS, false));
    assert_true(wakes_neighbour(SH_RECORD_UPDATE, 1, SH_SLEEPS, true));
    assert_int_equal(word, 0);
}

/* A get is short, so its batch has room long after the replies have filled the windows. */
static void a_full_port_holds_back_a_batch_with_room(void **state)
{
    (void)state;
    uint64_t last_issued[PES] = {0};
    int peers[PES];
    struct sh_net_context context = {.port = port, .last_issued = last_issued, .peers = peers};
    struct sh_channel *channel = sh_channel_of(port, 1, 0);
    sh_channel_make_room_for_request(channel, SH_WORD);
    port->credits_used = port->credits_sent = SH_PORT_WINDOW;
    sh_net_context_request(&context, channel, SH_WORD, SH_WORD);
    assert_int_equal(waits, 0);
    sh_net_context_request(&context, channel, SH_WORD, SH_WORD);
    assert_int_equal(waits, 1);
}

static size_t count_buffers(void)
{
    size_t count = 0;
    for (const struct sh_buffer *buffer = LIST_FIRST(&port->buffers); buffer;
         buffer = LIST_NEXT(buffer, made))
        count++;
    return count;
}

static void only_idle_spare_buffers_are_freed(void **state)
{
    (void)state;
    enum { BUFFERS = 100, BUSY = 10 };
    struct sh_buffer *buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = sh_buffer_take(port, 1);
    port->unfinished = BUFFERS;
    for (size_t i = BUSY; i < BUFFERS; i++) {
        buffers[i]->work.channel = sh_channel_of(port, 1, 0);
        sh_work_finished(&buffers[i]->work);
    }
    sh_buffers_trim(port);
    assert_int_equal(count_buffers(), BUFFERS);
    sh_buffers_trim(port);
    assert_in_range(count_buffers(), BUSY + 1, BUSY + 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(batches_run_in_order_and_repeats_are_refused, open_port,
                                        close_port),
        cmocka_unit_test_setup_teardown(spoiled_headers_are_refused_or_harmless, open_port,
                                        close_port),
        cmocka_unit_test_setup_teardown(a_gateway_wakes_a_target_that_waits_for_the_update,
                                        open_port, close_port),
        cmocka_unit_test_setup_teardown(a_full_port_holds_back_a_batch_with_room, open_port,
                                        close_port),
        cmocka_unit_test_setup_teardown(only_idle_spare_buffers_are_freed, open_port, close_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
