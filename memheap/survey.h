/* The looking, for one thread to do now and then, at the chunks that density.h has it watch. */
#ifndef SH_MEMHEAP_SURVEY_H
#define SH_MEMHEAP_SURVEY_H

#include "base/cpu.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How much may be committed on a guess, ahead of a program that fills memory in order, on top of a
 * quarter of what has proved dense. */
void sh_survey_allow_guesses(size_t bytes);

/* Whether the looking thread should be woken, because it sleeps long and a large object is new. */
bool sh_survey_take_alarm(void);

/* Works for a few milliseconds at most. Returns the nanoseconds until the next look is due, which
 * grow to `longest_pause_ns` while nothing happens. */
uint64_t sh_survey_look(uint64_t longest_pause_ns);

extern SH_HIDDEN atomic_bool sh_survey_is_behind;
void sh_survey_finish(void);

/* For a barrier: after it, the neighbours would each build page tables for what has just been
 * filled. So the caller does what the looking thread has left, if that has been finding any. */
SH_INLINE void sh_survey_catch_up(void)
{
    if (SH_UNLIKELY(atomic_load_explicit(&sh_survey_is_behind, memory_order_relaxed)))
        sh_survey_finish();
}

#endif
