/* The looking, for one thread to do now and then, at the chunks that density.h has it watch. */
#ifndef SH_MEMHEAP_SURVEY_H
#define SH_MEMHEAP_SURVEY_H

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

#endif
