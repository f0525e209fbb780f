/* Address space for the stacks of one thread's iterations, and the error when one overflows. */
#ifndef SH_BASE_STACKS_H
#define SH_BASE_STACKS_H

#include "base/range.h"

#include <stdbool.h>

struct sh_stacks {
    struct sh_range reserved;
    struct sh_range borrowed; /* the rest of the thread's own stack, and what lies below it */
    size_t promised;          /* to the program, on each stack */
    size_t bytes, stride;
    size_t count, capacity;
};

/* Reserves room for `most` stacks, or for as many as the process may have. Dies if that is none. */
void sh_stacks_reserve(const char *routine, struct sh_stacks *stacks, size_t promised, size_t most);

/* Makes one more usable. False if the room, or what the process can spare, has run out. */
bool sh_stacks_add(struct sh_stacks *stacks, struct sh_range *stack);

/* Counts the rest of the thread's own stack among them, if it is no smaller than one. */
bool sh_stacks_borrow(struct sh_stacks *stacks);
void sh_stacks_return(struct sh_stacks *stacks);

/* From now on, this thread's overflow of one of them ends the job with a message. NULL undoes it.
 * Other faults go to the handler that the program had before the first call. */
void sh_stacks_guard(const struct sh_stacks *stacks);

_Noreturn void sh_stacks_die_of_overflow(const struct sh_stacks *stacks);

#endif
