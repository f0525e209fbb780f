/* A transport for tests. It wraps a real one and takes every liberty that the contract allows:
 * it delays and reorders messages and transfers, refuses work as busy, and fails to register.
 * Its messages and transfers are small, so that ordinary programs split theirs and use RDMA.
 * It also aborts the process if the library makes a call that the contract forbids in a callback.
 *
 *   REORDER_MODULE      the path of the real module
 *   REORDER_SEED        seeds the choices, with the PE's and the endpoint's number
 *   REORDER_ONE_SIDED   if set, it poses as an adapter, whose writes finish before they arrive
 *   REORDER_NO_KEYS     if set, no memory can be opened to peers
 *   REORDER_NO_BUFFERS  if set, message buffers need registering, and that fails
 *   REORDER_MEDDLE      if set, opening and closing change signals and variables, and start threads
 *   REORDER_SHORT       if set, RDMA reads leave out their last word
 *   REORDER_CORRUPT     if set, a put's offset is spoiled on the way */
#include "transports/engine/batch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_HELD = 64,
    SHORT_DELAY_NS = 20000,
    LONG_DELAY_NS = 600000,
    TAIL_FROM = 256,
    RDMA_FROM = 1024,
    LARGEST_TRANSFER = 24 << 10
};

struct held {
    struct sh_work *work;
    uint64_t due_ns;
};

struct sh_endpoint {
    struct sh_endpoint *inner;
    unsigned short random[3];
    size_t count, lingering;
    struct held held[MAX_HELD];
};

/* A write that has been reported as finished. Its work's tail points to itself. */
struct lingering_write {
    struct sh_work work;
    struct sh_endpoint *endpoint;
    char data[];
};

static const struct sh_transport_host *host;
static const struct sh_transport *inner;
static bool corrupts, is_one_sided;

/* The innermost callback that this thread is in. */
enum callback { IN_NONE = 1, IN_RECEIVED = 2, IN_FINISHED = 4, IN_FAILED = 8 };
static _Thread_local enum callback current = IN_NONE;

static void allow(unsigned callbacks, const char *call)
{
    if (current & (callbacks | IN_NONE))
        return;
    fprintf(stderr, "the library called %s from a callback that may not\n", call);
    abort();
}

static enum callback enter(enum callback callback)
{
    enum callback outer = current;
    current = callback;
    return outer;
}

static void received(struct sh_port *port, const void *message, size_t size)
{
    enum callback outer = enter(IN_RECEIVED);
    host->received(port, message, size);
    current = outer;
}

static void finished(struct sh_work *work)
{
    if (work->tail == work) {
        ((struct lingering_write *)work)->endpoint->lingering--;
        free(work);
        return;
    }
    enum callback outer = enter(IN_FINISHED);
    host->finished(work);
    current = outer;
}

static void failed(struct sh_port *port, struct sh_channel *channel, const char *reason)
{
    enum callback outer = enter(IN_FAILED);
    host->failed(port, channel, reason);
    current = outer;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t random_below(struct sh_endpoint *endpoint, uint64_t limit)
{
    return (uint64_t)nrand48(endpoint->random) % limit;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* As one network library or another does. */
static void meddle(void)
{
    static char stack[1 << 16];
    if (!getenv("REORDER_MEDDLE"))
        return;
    pthread_t thread;
    if (pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_detach(thread);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGUSR2, SIG_DFL);
    signal(SIGRTMAX - 1, SIG_IGN);
    sigaction(SIGCHLD, &(struct sigaction){.sa_flags = SA_NOCLDSTOP}, NULL);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    setenv("REORDER_ADDED", "module", 1);
    setenv("REORDER_CHANGED", "module", 1);
    unsetenv("REORDER_REMOVED");
}

static bool open_transport(const struct sh_transport_host *library,
                           struct sh_transport_traits *traits, struct sh_error *error)
{
    const char *path = getenv("REORDER_MODULE");
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_NODELETE) : NULL;
    if (!module) {
        snprintf(error->text, sizeof error->text, "REORDER_MODULE names no module");
        return false;
    }
    meddle();
    host = library;
    inner = dlsym(module, "sh_transport_module");
    corrupts = getenv("REORDER_CORRUPT");
    static struct sh_transport_host watched;
    watched = *host;
    watched.received = received;
    watched.finished = finished;
    watched.failed = failed;
    if (!inner->open(&watched, traits, error))
        return false;
    traits->message_size = SH_MIN_MESSAGE;
    if (traits->tail_from != SIZE_MAX)
        traits->tail_from = TAIL_FROM;
    traits->write_from = traits->read_from = RDMA_FROM;
    traits->transfer_size = LARGEST_TRANSFER;
    is_one_sided = getenv("REORDER_ONE_SIDED");
    if (is_one_sided)
        traits->on_adapter = traits->pins = traits->one_sided = traits->writes_linger = true;
    traits->local_regions |= getenv("REORDER_NO_BUFFERS") != NULL;
    return true;
}

static void close_transport(void)
{
    allow(0, "close");
    meddle();
    inner->close();
}

static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

static struct sh_endpoint *open_endpoint(struct sh_port *port, void *address, size_t *address_size,
                                         struct sh_error *error)
{
    allow(0, "open_endpoint");
    meddle();
    struct sh_endpoint *wrapped = inner->open_endpoint(port, address, address_size, error);
    if (!wrapped)
        return NULL;
    static uint64_t opened; /* the library opens one at a time */
    uint64_t seed = number_in("REORDER_SEED") << 32 | number_in("PMIX_RANK") << 12 | opened++;
    seed *= 0x9e3779b97f4a7c15; /* so that neighbouring numbers give unlike streams */
    struct sh_endpoint *endpoint = host->alloc(1, sizeof *endpoint);
    *endpoint =
        (struct sh_endpoint){.inner = wrapped,
                             .random = {(unsigned short)(seed >> 16), (unsigned short)(seed >> 32),
                                        (unsigned short)(seed >> 48)}};
    return endpoint;
}

static void close_endpoint(struct sh_endpoint *endpoint)
{
    allow(0, "close_endpoint");
    meddle();
    inner->close_endpoint(endpoint->inner);
    free(endpoint);
}

static struct sh_route *connect_route(struct sh_endpoint *endpoint, struct sh_channel *channel,
                                      const void *address, size_t address_size)
{
    allow(0, "connect");
    return inner->connect(endpoint->inner, channel, address, address_size);
}

static void corrupt(struct sh_work *work)
{
    uint64_t *head = (uint64_t *)((struct sh_batch_header *)work->local + 1);
    if (work->kind == SH_WORK_SEND && work->size > sizeof(struct sh_batch_header) &&
        *head % (1 << SH_HEAD_SEGMENT_SHIFT) == SH_RECORD_STORE)
        *head |= 1ULL << 63;
}

static struct sh_work *linger(struct sh_endpoint *endpoint, const struct sh_work *write)
{
    struct lingering_write *copy = host->alloc(1, sizeof *copy + write->size);
    copy->work = *write;
    copy->work.local = memcpy(copy->data, write->local, write->size);
    copy->work.region = NULL;
    copy->work.tail = copy;
    copy->endpoint = endpoint;
    endpoint->lingering++;
    return &copy->work;
}

static enum sh_start_result start(struct sh_endpoint *endpoint, struct sh_work *work)
{
    allow(work->kind == SH_WORK_SEND ? IN_RECEIVED : 0, "start");
    if (endpoint->count == MAX_HELD || random_below(endpoint, 16) == 0)
        return SH_WORK_BUSY;
    if (corrupts)
        corrupt(work);
    if (work->kind == SH_WORK_READ && getenv("REORDER_SHORT"))
        work->size -= sizeof(long);
    uint64_t longest = random_below(endpoint, 8) == 0 ? LONG_DELAY_NS : SHORT_DELAY_NS;
    bool lingers = is_one_sided && work->kind == SH_WORK_WRITE;
    endpoint->held[endpoint->count++] = (struct held){lingers ? linger(endpoint, work) : work,
                                                      now_ns() + random_below(endpoint, longest)};
    return lingers ? SH_WORK_DONE : SH_WORK_STARTED;
}

/* From the newest to the oldest, so that work that is due together leaves in reverse. */
static void release_due_work(struct sh_endpoint *endpoint)
{
    uint64_t now = now_ns();
    for (size_t i = endpoint->count; i-- > 0;) {
        struct held held = endpoint->held[i];
        bool is_due =
            held.due_ns <= now && !(held.work->kind == SH_WORK_READ && endpoint->lingering);
        enum sh_start_result result =
            is_due ? inner->start(endpoint->inner, held.work) : SH_WORK_BUSY;
        if (result != SH_WORK_BUSY)
            endpoint->held[i] = endpoint->held[--endpoint->count];
        if (result == SH_WORK_DONE)
            finished(held.work);
    }
}

static bool poll_endpoint(struct sh_endpoint *endpoint)
{
    allow(0, "poll");
    release_due_work(endpoint);
    return inner->poll(endpoint->inner);
}

static int arm(struct sh_endpoint *endpoint)
{
    allow(0, "arm");
    return endpoint->count ? SH_ARM_NEVER : inner->arm(endpoint->inner);
}

static struct sh_region *add_region(struct sh_endpoint *endpoint, void *base, size_t size,
                                    enum sh_work_kind use, struct sh_packed_key *key)
{
    allow(use == SH_WORK_SEND ? IN_RECEIVED : 0, "add_region");
    if ((key && getenv("REORDER_NO_KEYS")) || (use == SH_WORK_SEND && getenv("REORDER_NO_BUFFERS")))
        return NULL;
    return inner->add_region(endpoint->inner, base, size, use, key);
}

static void remove_region(struct sh_endpoint *endpoint, struct sh_region *region)
{
    allow(IN_FINISHED, "remove_region");
    inner->remove_region(endpoint->inner, region);
}

static struct sh_remote_key *unpack_key(struct sh_route *route, const struct sh_packed_key *key)
{
    allow(0, "unpack_key");
    return inner->unpack_key(route, key);
}

const struct sh_transport sh_transport_module = {
    .abi = SH_TRANSPORT_ABI,
    .open = open_transport,
    .close = close_transport,
    .open_endpoint = open_endpoint,
    .close_endpoint = close_endpoint,
    .connect = connect_route,
    .start = start,
    .poll = poll_endpoint,
    .arm = arm,
    .add_region = add_region,
    .remove_region = remove_region,
    .unpack_key = unpack_key,
};
