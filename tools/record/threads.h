/* Each thread of the program that calls the library: where it is, for the watch thread to read. */
#ifndef SH_TOOLS_RECORD_THREADS_H
#define SH_TOOLS_RECORD_THREADS_H

#include "tools/record/call.h"

#include <pthread.h>
#include <time.h>

struct sh_thread {
    /* Odd within a call. The watch thread samples it, so calls need not read the clock. */
    _Atomic uint64_t steps;
    _Atomic(const struct sh_routine *) routine; /* of the current or the last call */
    _Atomic(const void *) caller;
    _Atomic(const struct sh_stack *) stack; /* of the last call that took no shortcut */

    /* The words that need no check while `generation` is that of the blocks. */
    struct sh_cleared_words {
        uint64_t generation;
        uintptr_t first;
        size_t span;
    } cleared;

    /* The latest run of calls that learnt nothing new; see polls.h. */
    struct sh_polls {
        struct sh_answers *answers;
        _Atomic uint64_t first_steps, last_steps, repeats;
        _Atomic(const struct sh_routine *) routine; /* of one of them */
        _Atomic(const struct sh_stack *) stack;
    } polls;

    /* The profiler's own. */
    _Atomic uint64_t started_ns; /* of the call, or 0 if it is not being profiled */
    struct sh_counters *counters;
    size_t *parcels; /* see struct sh_details */

    /* While another thread holds the lock, a blocking call cannot return. */
    pthread_mutex_t lock;
    const struct sh_call *blocking;
    const struct sh_handle *group; /* of a collective */
    uint64_t turn;                 /* which of the group's collectives it is, from 1 */
    /* In place of `blocking`, those of the iterations of a shmemx_forall, the oldest first. */
    const struct sh_call **suspended;
    size_t suspended_count, suspended_capacity;
    _Atomic size_t unstarted; /* of that loop's iterations; written without the lock */

    /* The watch thread's own. */
    uint64_t seen_steps, seen_at_ns;
    struct sh_watched_polls {
        uint64_t first_steps, first_repeats, repeats;
        uint64_t since_ns, polled_at_ns, cpu_ns;
        uint64_t ticks_inside, ticks_outside; /* of the library */
    } seen_polls;
    atomic_bool polled_lately;
    _Atomic clockid_t cpu_clock;

    atomic_bool alive;
    struct sh_thread *next;
};

extern SH_HIDDEN _Thread_local struct sh_thread *sh_own_thread
    __attribute__((tls_model("initial-exec")));

struct sh_thread *sh_threads_adopt(void);

/* The list only grows; a new thread takes over the record of one that has ended. */
struct sh_thread *sh_threads_first(void);

/* The program has asked for SHMEM_THREAD_MULTIPLE, or which level it has. */
void sh_threads_allow(void);
/* Whether several threads of this PE may be in the library at once. */
bool sh_threads_are_in_use(void);

/* Shows a blocking call's arguments, or with NULL hides them. Counts a turn of `group`. */
void sh_thread_show(struct sh_thread *thread, const struct sh_call *call, struct sh_handle *group);

/* The same for a call of an iteration. */
void sh_thread_show_suspended(struct sh_thread *thread, const struct sh_call *call);
void sh_thread_hide_suspended(struct sh_thread *thread, const struct sh_call *call);

/* That of the current or the last call, or NULL if it took the shortcut. */
const struct sh_stack *sh_thread_stack(const struct sh_thread *thread);

SH_INLINE struct sh_thread *sh_thread_self(void)
{
    return SH_LIKELY(sh_own_thread) ? sh_own_thread : sh_threads_adopt();
}

/* False if the thread is in a call already. Relaxed: a mixed-up sample is of a thread that runs. */
SH_INLINE bool sh_thread_enter(struct sh_thread *thread, const struct sh_routine *routine,
                               const void *caller)
{
    uint64_t steps = atomic_load_explicit(&thread->steps, memory_order_relaxed);
    if (steps & 1)
        return false;
    atomic_store_explicit(&thread->routine, routine, memory_order_relaxed);
    atomic_store_explicit(&thread->caller, caller, memory_order_relaxed);
    atomic_store_explicit(&thread->steps, steps + 1, memory_order_relaxed);
    return true;
}

SH_INLINE void sh_thread_leave(struct sh_thread *thread)
{
    uint64_t steps = atomic_load_explicit(&thread->steps, memory_order_relaxed);
    atomic_store_explicit(&thread->steps, steps + 1, memory_order_relaxed);
}

#endif
