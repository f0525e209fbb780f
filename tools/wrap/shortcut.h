/* The path of p, g and atomics on the default context, when the tools need only note that the
 * thread is in a call. Every instruction counts: the fewer lie between two random updates, the more
 * of their cache misses the CPU overlaps. */
#ifndef SH_TOOLS_WRAP_SHORTCUT_H
#define SH_TOOLS_WRAP_SHORTCUT_H

#include "tools/check/pending.h"
#include "tools/record/blocks.h"
#include "tools/record/job.h"
#include "tools/record/polls.h"
#include "tools/record/threads.h"

/* Makes the range around `word` the thread's cleared one, if it is known to be in order. */
bool sh_shortcut_clear(struct sh_thread *thread, const void *word, size_t size);

/* NULL if the call must take the whole path. Otherwise it ends with sh_shortcut_end. */
SH_INLINE struct sh_thread *sh_shortcut_begin(const void *word, size_t size,
                                              const struct sh_routine *routine, int pe,
                                              const void *caller)
{
    struct sh_thread *thread = sh_own_thread;
    if (SH_UNLIKELY(!thread || (unsigned)pe >= (unsigned)sh_tools.npes ||
                    (uintptr_t)word & (size - 1) ||
                    !atomic_load_explicit(&routine->real, memory_order_relaxed)))
        return NULL;
    /* Relaxed: the program must itself order a free or a finalize before this call. */
    uint64_t generation = atomic_load_explicit(&sh_blocks_generation, memory_order_relaxed);
    if (SH_UNLIKELY(thread->cleared.generation != generation ||
                    (uintptr_t)word - thread->cleared.first >= thread->cleared.span) &&
        !sh_shortcut_clear(thread, word, size))
        return NULL;
    return SH_LIKELY(sh_thread_enter(thread, routine, caller)) ? thread : NULL;
}

SH_INLINE void sh_shortcut_end(struct sh_thread *thread, const struct sh_call *call,
                               struct sh_result result)
{
    if (result.value && SH_UNLIKELY(sh_pending_await_answers))
        sh_pending_complete_announced();
    if (result.value && sh_tools.timing_hangs)
        sh_polls_note(thread, (struct sh_poll){call->routine, call->caller,
                                               call->source ? call->source : call->dest, call->pe,
                                               sh_result_bits(result)});
    sh_thread_leave(thread);
}

#endif
