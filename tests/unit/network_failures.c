/* The whole engine over a transport that misbehaves. Each failure must end the process with its
 * message, and reach the fatal hooks with no lock held. */
#include "base/settings.h"
#include "base/sleepers.h"
#include "base/upcalls.h"
#include "transports/engine/context.h"
#include "transports/engine/net.h"
#include "transports/engine/state.h"
#include "transports/modules/loader.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { PEER = 1, TIME_LIMIT_S = 30, LOCK_LIMIT_S = 3 };
enum { DIED_UNLOCKED = 10, DIED_LOCKED, STORED_AFTER_DAMAGE };

static enum fault {
    DAMAGED_BATCH,
    STRANGER,
    FAILED_SEND,
    NO_MEMORY,
    UNREGISTERED_BUFFER,
    SILENT_PEER,
    UNPUBLISHED_ADDRESS,
    DAMAGE_BEFORE_STOP
} fault;

static const struct sh_transport_host *host;
static struct sh_port *port;
static struct sh_net_context *context;
static atomic_bool has_sent;
static uint64_t word; /* all the symmetric memory there is */
static _Thread_local bool is_program_thread;

/* The transport */

static struct sh_endpoint *open_endpoint(struct sh_port *owner, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    (void)error;
    port = owner;
    *address_size = 1;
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
    return (struct sh_route *)endpoint;
}

static enum sh_start_result start(struct sh_endpoint *endpoint, struct sh_work *work)
{
    (void)endpoint;
    if (fault == UNREGISTERED_BUFFER)
        abort();
    atomic_store(&has_sent, true);
    if (fault != FAILED_SEND && fault != NO_MEMORY)
        return SH_WORK_DONE;
    errno = fault == NO_MEMORY ? ENOMEM : ECONNRESET;
    host->failed(port, work->channel, "as planned");
    return SH_WORK_STARTED;
}

static void deliver_store(uint32_t pe, uint64_t sequence, size_t offset)
{
    struct sh_place place = {SH_SEGMENT_HEAP, offset};
    struct {
        struct sh_batch_header header;
        uint64_t head, value;
    } batch = {{.pe = pe, .sequence = sequence},
               sh_record_word_head(SH_RECORD_STORE, place, 0, sizeof word),
               1};
    host->received(port, &batch, sizeof batch);
}

static bool poll_endpoint(struct sh_endpoint *endpoint)
{
    (void)endpoint;
    if (!atomic_exchange(&has_sent, false))
        return false;
    if (fault == STRANGER)
        deliver_store(PEER + 1, 0, 0);
    if (fault == DAMAGED_BATCH) { /* between sound ones that come after it in sequence */
        deliver_store(PEER, 1, 0);
        deliver_store(PEER, 0, sizeof word);
        deliver_store(PEER, 2, 0);
    }
    return true;
}

static int arm(struct sh_endpoint *endpoint)
{
    (void)endpoint;
    /* The progress thread's last call before it sleeps, and sees that it must stop. */
    if (fault == DAMAGE_BEFORE_STOP && !atomic_exchange(&has_sent, true)) {
        while (!atomic_load(&sh_network.stopping))
            sched_yield();
        deliver_store(PEER, 0, sizeof word);
    }
    return SH_ARM_NEVER;
}

static struct sh_region *add_region(struct sh_endpoint *endpoint, void *base, size_t size,
                                    enum sh_work_kind use, struct sh_packed_key *key)
{
    (void)endpoint, (void)base, (void)size, (void)use, (void)key;
    return NULL;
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
                                                  .arm = arm,
                                                  .add_region = add_region};
    host = library;
    *traits = (struct sh_transport_traits){.name = "mock",
                                           .message_size = SH_MIN_MESSAGE,
                                           .local_regions = fault == UNREGISTERED_BUFFER};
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
    if (fault == UNPUBLISHED_ADDRESS && pe == PEER)
        sh_die(NULL, "PE %d has not published %s", pe, name);
    *size = sizeof entry;
    return memcpy(sh_alloc(1, sizeof entry), entry, sizeof entry);
}

/* The PE */

/* Another thread lets go in time, and the dying one never does. */
static void expect_free(pthread_mutex_t *lock)
{
    if (pthread_mutex_timedlock(lock, &(struct timespec){.tv_sec = time(NULL) + LOCK_LIMIT_S}))
        _exit(DIED_LOCKED);
    pthread_mutex_unlock(lock);
}

static void before_message(void)
{
    expect_free(&port->lock);
    if (is_program_thread && context)
        expect_free(&context->quiet_lock);
}

static void after_message(void)
{
    _exit(word ? STORED_AFTER_DAMAGE : DIED_UNLOCKED);
}

static void run_pe(void)
{
    static const struct sh_job job = {
        .npes = PEER + 1, .publish = publish, .exchange = exchange, .lookup = lookup};
    alarm(TIME_LIMIT_S);
    is_program_thread = true;
    sh_settings.peer_timeout = fault == SILENT_PEER ? 0.1 : 0;
    sh_space.own[SH_SEGMENT_HEAP] = (struct sh_view){sizeof word, (char *)&word};
    sh_diag_set_fatal_hooks(
        (struct sh_fatal_hooks){.before_message = before_message, .after_message = after_message});
    sh_sleepers_start(sh_alloc(1, sh_sleepers_bytes(job.npes)), job.me, job.npes);
    sh_net_start(&job);
    if (fault == DAMAGE_BEFORE_STOP) {
        while (!atomic_load(&has_sent))
            sched_yield();
        sh_net_stop();
        return;
    }
    context = sh_net_context_create(false);
    sh_net_put_scalar(context, PEER, (struct sh_place){SH_SEGMENT_HEAP, 0}, 1, sizeof word);
    sh_net_quiet(context);
}

struct scenario {
    const char *name;
    enum fault fault;
    const char *message;
};

static void dies_with_no_lock_held(void **state)
{
    const struct scenario *scenario = *state;
    FILE *errors = tmpfile();
    assert_non_null(errors);
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        fault = scenario->fault;
        run_pe();
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    char text[1024] = "";
    assert_true(pread(fileno(errors), text, sizeof text - 1, 0) >= 0);
    fclose(errors);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), DIED_UNLOCKED);
    if (!strstr(text, scenario->message))
        fail_msg("the message was: %s", text);
}

int main(void)
{
    static struct scenario scenarios[] = {
        {"a damaged batch", DAMAGED_BATCH, "from PE 1 that lies outside symmetric memory"},
        {"a stranger's message", STRANGER, "no PE of this job sent"},
        {"a failed send", FAILED_SEND, "lost the connection to PE 1 (mock: as planned)"},
        {"a send without memory", NO_MEMORY, "mock cannot get the memory that it needs"},
        {"an unregistered buffer", UNREGISTERED_BUFFER, "cannot register a message buffer"},
        {"a silent peer", SILENT_PEER, "PE 1 has not answered for 0.1 s"},
        {"an unpublished address", UNPUBLISHED_ADDRESS, "PE 1 has not published"},
        {"damage just before the stop", DAMAGE_BEFORE_STOP, "lies outside symmetric memory"},
    };
    enum { COUNT = sizeof scenarios / sizeof *scenarios };
    struct CMUnitTest tests[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        tests[i] = (struct CMUnitTest){.name = scenarios[i].name,
                                       .test_func = dies_with_no_lock_held,
                                       .initial_state = &scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
