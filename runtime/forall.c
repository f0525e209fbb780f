#include "runtime/forall.h"

#include "base/diag.h"
#include "base/machine.h"
#include "base/polling.h"
#include "base/settings.h"
#include "runtime/inline_map.h"
#include "runtime/state.h"
#include "transports/engine/errands.h"

#include <pthread.h>
#include <shmemx.h>

enum { WATCH_GAP_NS = 250000000, TRIAL_ITERATIONS = 64 };

/* A thread's loop. The list only grows: a new thread takes over that of one that has ended. */
struct runner {
    struct sh_loop loop; /* first, so that it leads back to its runner */
    atomic_bool is_taken;
    _Atomic uint64_t calls; /* odd during one */
    atomic_bool follows_reads;
    void (*polling_body)(size_t, void *); /* so that it need not be found out again */
    struct runner *next;

    /* The monitor thread's own. */
    uint64_t seen_calls;
    size_t seen_index;
};

static _Atomic(struct runner *) runners;
static _Thread_local struct runner *own_runner __attribute__((tls_model("initial-exec")));

/* Reads of mapped memory pass through the library while any runner needs to see polling. */

static pthread_mutex_t following = PTHREAD_MUTEX_INITIALIZER;
static unsigned followers;

static void follow_reads(struct runner *runner, bool on)
{
    if (atomic_load_explicit(&runner->follows_reads, memory_order_relaxed) == on)
        return;
    pthread_mutex_lock(&following);
    if (atomic_exchange(&runner->follows_reads, on) != on) {
        followers = on ? followers + 1 : followers - 1;
        sh_wait_set_overlapping(followers > 0);
        sh_inline_map_follow_reads();
    }
    pthread_mutex_unlock(&following);
}

void sh_forall_look_for_polling(void)
{
    for (struct runner *runner = atomic_load(&runners); runner; runner = runner->next) {
        uint64_t calls = atomic_load_explicit(&runner->calls, memory_order_relaxed);
        size_t index = __atomic_load_n(&runner->loop.next, __ATOMIC_RELAXED);
        /* Also undoes a look that came just as the loop ended. */
        if (!(calls & 1))
            follow_reads(runner, false);
        else if (calls == runner->seen_calls && index == runner->seen_index)
            follow_reads(runner, true);
        runner->seen_calls = calls;
        runner->seen_index = index;
    }
}

/* Runners */

static void count_call(struct runner *runner)
{
    uint64_t calls = atomic_load_explicit(&runner->calls, memory_order_relaxed);
    atomic_store_explicit(&runner->calls, calls + 1, memory_order_relaxed);
}

void sh_forall_abandon(void)
{
    sh_loop = NULL;
    if (own_runner && atomic_load(&own_runner->calls) & 1) {
        count_call(own_runner);
        own_runner = NULL; /* it stays taken, since replies may still reach its stacks */
    }
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    sh_forall_abandon();
    if (!own_runner)
        return;
    sh_stacks_guard(NULL);
    atomic_store(&own_runner->is_taken, false);
    own_runner = NULL;
}

/* glibc's hook for C++'s thread_local objects. exit runs it too, before any handler. */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *within_library);

static struct runner *take_runner(const char *routine, size_t stack_bytes)
{
    struct runner *runner;
    for (runner = atomic_load(&runners); runner; runner = runner->next) {
        if (runner->loop.stacks.promised == stack_bytes &&
            !atomic_exchange(&runner->is_taken, true))
            return runner;
    }
    runner = sh_alloc(1, sizeof *runner);
    sh_loop_create(routine, &runner->loop, stack_bytes,
                   (size_t)((sh_state.job.npes - 1) / sh_state.job.node_size));
    atomic_init(&runner->is_taken, true);
    runner->next = atomic_load(&runners);
    while (!atomic_compare_exchange_weak(&runners, &runner->next, runner)) {
    }
    return runner;
}

static struct runner *runner_of_thread(const char *routine)
{
    size_t stack_bytes = sh_settings.stack_size.bytes;
    if (SH_LIKELY(own_runner && own_runner->loop.stacks.promised == stack_bytes))
        return own_runner;
    on_thread_exit(NULL); /* a later init has another stack size */
    own_runner = take_runner(routine, stack_bytes);
    own_runner->loop.thread = sh_fiber_thread();
    sh_stacks_guard(&own_runner->loop.stacks);
    __cxa_thread_atexit_impl(on_thread_exit, NULL, &runners);
    return own_runner;
}

/* Between rounds */

/* The thread's one wait on behalf of all its paused iterations, from when they last got anywhere.
 */
struct stall {
    struct sh_wait wait;
    size_t progress;
    uint64_t watched_ns;
    bool has_moved; /* since then */
};

static struct sh_range awaited_variables(struct sh_iteration_list paused)
{
    struct sh_range all = {SIZE_MAX, 0};
    for (size_t i = 0; i < paused.count; i++) {
        struct sh_range variables = paused.items[i]->paused.variables;
        if (sh_range_size(variables))
            all = (struct sh_range){sh_min(all.start, variables.start),
                                    sh_max(all.end, variables.end)};
    }
    return all.end ? all : (struct sh_range){0};
}

/* A wait that any PE could end may also be ended by an iteration, as long as one moves. */
static void watch_paused(const struct sh_loop *loop, struct stall *stall)
{
    uint64_t now = sh_now_ns();
    if (!stall->watched_ns)
        stall->watched_ns = now;
    if (now - stall->watched_ns < WATCH_GAP_NS)
        return;
    for (size_t i = 0; i < loop->suspended.count; i++) {
        if (loop->suspended.items[i]->suspension != SH_PAUSED)
            continue;
        struct sh_wait *wait = loop->suspended.items[i]->paused.wait;
        if (wait->pe == SH_WAIT_ANY_PE && stall->has_moved)
            wait->pe_has_left = false;
        else
            sh_wait_watch(wait);
    }
    stall->watched_ns = now;
    stall->has_moved = false;
}

static void serve_suspended(struct sh_loop *loop, struct stall *stall)
{
    const size_t *suspensions = loop->suspensions;
    loop->steps += suspensions[SH_ON_ERRAND] + suspensions[SH_POLLING];
    bool has_moved = stall->progress != sh_loop_progress(loop);
    if (has_moved) {
        sh_wait_end(&stall->wait);
        stall->wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
        stall->progress = sh_loop_progress(loop);
        stall->has_moved = true;
    }
    if (suspensions[SH_PAUSED])
        watch_paused(loop, stall);
    if (suspensions[SH_ON_ERRAND])
        sh_errands_run(loop->suspended);
    else if (has_moved)
        sh_polling_give_way(true);
    else
        sh_wait_pause_on(&stall->wait, awaited_variables(loop->suspended));
}

/* From the first suspension until the end, or a round that has none. */
static void overlap(struct runner *runner)
{
    struct sh_loop *loop = &runner->loop;
    follow_reads(runner, true); /* an iteration could poll for what a suspended one will do */
    sh_loop_widen(loop);
    struct stall stall = {.progress = sh_loop_progress(loop) - 1};
    for (bool was_empty = false; !sh_loop_is_done(loop) && (loop->under_way || !was_empty);) {
        was_empty = !loop->under_way;
        if (!was_empty)
            serve_suspended(loop, &stall);
        follow_reads(runner, true); /* the monitor thread may have taken the loop for ended */
        sh_loop_run_round(loop, SH_STARTS_PER_ROUND);
    }
    sh_wait_end(&stall.wait);
    sh_wait_serve_network(true); /* the last round's batches were held for a next */
    sh_loop_narrow(loop);
}

/* From between any two rounds to the end. */
static void finish(struct sh_loop *loop)
{
    struct runner *runner = (struct runner *)loop;
    while (!sh_loop_is_done(loop)) {
        if (!loop->under_way) {
            follow_reads(runner, loop->body == runner->polling_body);
            sh_loop_run_round(loop, SH_STARTS_PER_ROUND);
            continue;
        }
        if (loop->suspensions[SH_POLLING] && atomic_load(&runner->follows_reads))
            runner->polling_body = loop->body;
        overlap(runner);
    }
}

/* NULL if that was all. */
static struct runner *begin(const char *routine, size_t count, void (*body)(size_t, void *),
                            void *arg)
{
    sh_require_init(routine);
    if (!count)
        return NULL;
    if (!body)
        sh_die(routine, "the body is NULL; pass the function to call for each index");
    if (sh_in_iteration()) {
        for (size_t index = 0; index < count; index++)
            body(index, arg);
        return NULL;
    }
    struct runner *runner = runner_of_thread(routine);
    sh_loop_begin(&runner->loop, count, body, arg);
    count_call(runner);
    return runner;
}

static void end(struct runner *runner)
{
    finish(&runner->loop);
    count_call(runner);
    follow_reads(runner, false);
}

void sh_forall(const char *routine, size_t count, void (*body)(size_t index, void *arg), void *arg)
{
    struct runner *runner = begin(routine, count, body, arg);
    if (runner)
        end(runner);
}

/* The inline form */

_Static_assert(offsetof(struct shmem_symheap_indices, __end) ==
                   offsetof(struct sh_loop, round_end) - offsetof(struct sh_loop, next),
               "compiled programs depend on the layout in symheap/forall.h");

/* The first iterations run here. They show whether the loop waits, and whether its frames would fit
 * where it does. */
struct shmem_symheap_indices *shmem_symheap_loop_begin(size_t count, void (*body)(size_t, void *),
                                                       void *arg)
{
    struct runner *runner = begin("shmemx_forall", count, body, arg);
    if (!runner)
        return NULL;
    struct sh_loop *loop = &runner->loop;
    if (body != runner->polling_body) {
        sh_loop_run_round(loop, TRIAL_ITERATIONS);
        if (!loop->under_way && !sh_loop_is_done(loop) && sh_loop_lend(loop, finish))
            return (struct shmem_symheap_indices *)&loop->next;
    }
    end(runner);
    return NULL;
}

void shmem_symheap_loop_end(void)
{
    sh_loop_take_back(&own_runner->loop);
    end(own_runner);
}
