#include "runtime/coll/background.h"

#include "base/diag.h"
#include "base/machine.h"
#include "base/sleepers.h"
#include "base/thread.h"
#include "runtime/coll/team_index.h"

#include <stdlib.h>

enum { WATCH_GAP_NS = 250000000 };

/* Outlives its team, as a ticket may. */
struct queue {
    struct sh_comm comm;
    struct sh_task *first, *last; /* the first stays here while it runs */
    _Atomic uint64_t finished;    /* the number of the latest task to finish */
    _Atomic uint64_t awaited;     /* the lowest number that a thread sleeps for, or 0 */
    struct queue *next_unserved;
};

/* Guards all below, and the queues but for their communicators. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues[SH_TEAMS];
static _Atomic uint64_t last_number; /* read without the lock, to learn that there never was one */

static uint64_t announcements;       /* of the end of an awaited task */
static pthread_cond_t has_announced; /* prepared with the first task */

static struct queue *unserved; /* each has a task, and a worker on its way */
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_t workers[SH_TEAMS];
static int worker_count, spare_workers;
static bool must_stop;

/* The caller holds the lock, here and down to await. */
static void finish_first(struct queue *queue)
{
    struct sh_task *task = queue->first;
    queue->first = task->next;
    /* Publishes the result to a thread that looks without the lock. */
    atomic_store_explicit(&queue->finished, task->number, memory_order_release);
    if (queue->awaited && queue->awaited <= task->number) {
        queue->awaited = 0;
        announcements++;
        pthread_cond_broadcast(&has_announced);
    }
    free(task);
    sh_wake(sh_state.job.me); /* a loop whose iterations wait for other things too */
}

static uint64_t ask_for_announcement(struct queue *queue, uint64_t number)
{
    if (queue->finished < number && (!queue->awaited || number < queue->awaited))
        queue->awaited = number;
    return announcements;
}

/* Sleeps at once, since the worker may need this CPU. It is the worker that polls, and that notices
 * a member's leaving. The watcher here ends an exit handler's wait in a global exit. */
static void await_announcement(uint64_t heard)
{
    struct sh_wait wait = sh_wait_for(NULL, sh_state.job.me);
    while (announcements == heard) {
        if (sh_condition_wait(&has_announced, &lock, sh_now_ns() + WATCH_GAP_NS))
            continue;
        pthread_mutex_unlock(&lock);
        sh_wait_watch(&wait);
        pthread_mutex_lock(&lock);
    }
}

static void await(struct queue *queue, uint64_t number)
{
    while (queue->finished < number)
        await_announcement(ask_for_announcement(queue, number));
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!must_stop) {
        struct queue *queue = unserved;
        if (!queue) {
            pthread_cond_wait(&has_work, &lock);
            continue;
        }
        unserved = queue->next_unserved;
        for (const struct sh_task *task; (task = queue->first); finish_first(queue)) {
            pthread_mutex_unlock(&lock);
            sh_comm_halt_if_exiting();
            task->run(task, &queue->comm);
            pthread_mutex_lock(&lock);
        }
        spare_workers++;
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

/* The caller holds the lock. */
static struct queue *open_queue(int team, struct sh_group members, struct sh_scratch *scratch)
{
    struct queue *queue = queues[team];
    if (!queue)
        queue = queues[team] = sh_alloc(1, sizeof *queue);
    if (!queue->comm.scratch) {
        sh_comm_open(&queue->comm, members, scratch);
        queue->comm.awaited = &queue->awaited;
    }
    return queue;
}

/* Releases the lock, as a thread that cannot be started ends the job. */
static void find_worker_and_unlock(struct queue *queue)
{
    queue->next_unserved = unserved;
    unserved = queue;
    pthread_t *new_worker = spare_workers ? NULL : &workers[worker_count++];
    spare_workers -= !new_worker;
    pthread_mutex_unlock(&lock);
    if (new_worker)
        *new_worker = sh_thread_start("symheap-coll", work, NULL);
    else
        pthread_cond_signal(&has_work);
}

/* The lock also hands the worker what the program has stored, for its first message to publish. */
sh_ticket sh_background_start(int team, struct sh_group members, struct sh_scratch *scratch,
                              struct sh_task *task)
{
    pthread_mutex_lock(&lock);
    struct queue *queue = open_queue(team, members, scratch);
    if (!last_number)
        sh_condition_init(&has_announced);
    task->number = ++last_number;
    sh_ticket ticket = task->number * SH_TEAMS + (uint64_t)team;
    bool is_served = queue->first;
    *(is_served ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    if (is_served)
        pthread_mutex_unlock(&lock);
    else
        find_worker_and_unlock(queue);
    return ticket;
}

bool sh_background_has_finished(sh_ticket ticket)
{
    /* Pairs with the release in finish_first. */
    return atomic_load_explicit(&queues[ticket % SH_TEAMS]->finished, memory_order_acquire) >=
           ticket / SH_TEAMS;
}

/* Lets the other iterations run. If a whole round passes in which none does anything but this, the
 * thread sleeps as it would outside a loop, where the loop's own wait would poll. */
static void await_in_iteration(sh_ticket ticket)
{
    static _Thread_local size_t awaiting_iterations;
    struct sh_wait wait = sh_wait_for(NULL, SH_WAIT_UNWATCHED);
    awaiting_iterations++;
    for (;;) {
        pthread_mutex_lock(&lock);
        uint64_t heard = ask_for_announcement(queues[ticket % SH_TEAMS], ticket / SH_TEAMS);
        pthread_mutex_unlock(&lock);
        if (sh_background_has_finished(ticket))
            break;
        size_t progress = sh_loop_progress(sh_loop);
        sh_wait_pause(&wait);
        if (sh_loop_progress(sh_loop) == progress && awaiting_iterations == sh_loop->under_way) {
            pthread_mutex_lock(&lock);
            await_announcement(heard);
            pthread_mutex_unlock(&lock);
        }
    }
    awaiting_iterations--;
}

void sh_background_await(sh_ticket ticket)
{
    if (sh_in_iteration()) {
        await_in_iteration(ticket);
        return;
    }
    pthread_mutex_lock(&lock);
    await(queues[ticket % SH_TEAMS], ticket / SH_TEAMS);
    pthread_mutex_unlock(&lock);
}

bool sh_background_is_in_use(void)
{
    return atomic_load_explicit(&last_number, memory_order_relaxed);
}

static uint64_t last_user(const struct queue *queue, struct sh_range memory)
{
    uint64_t number = 0;
    for (const struct sh_task *task = queue->first; task; task = task->next)
        if (sh_range_size(sh_range_overlap(task->dest, memory)) ||
            sh_range_size(sh_range_overlap(task->source, memory)))
            number = task->number;
    return number;
}

void sh_background_await_users(struct sh_range memory)
{
    pthread_mutex_lock(&lock);
    for (int team = 0; team < SH_TEAMS; team++)
        if (queues[team])
            await(queues[team], last_user(queues[team], memory));
    pthread_mutex_unlock(&lock);
}

void sh_background_close(int team)
{
    if (!sh_background_is_in_use())
        return;
    pthread_mutex_lock(&lock);
    struct queue *queue = queues[team];
    if (queue && queue->first)
        await(queue, queue->last->number);
    if (queue && queue->comm.scratch)
        sh_comm_close(&queue->comm);
    pthread_mutex_unlock(&lock);
}

void sh_background_stop(void)
{
    if (!sh_background_is_in_use())
        return;
    for (int team = 0; team < SH_TEAMS; team++)
        sh_background_close(team);
    pthread_mutex_lock(&lock);
    must_stop = true;
    pthread_cond_broadcast(&has_work);
    pthread_mutex_unlock(&lock);
    for (; worker_count; worker_count--)
        pthread_join(workers[worker_count - 1], NULL);
    spare_workers = 0;
    must_stop = false;
    for (int team = 0; team < SH_TEAMS; team++) {
        free(queues[team]);
        queues[team] = NULL;
    }
}
