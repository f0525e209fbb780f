/* Fibers: stacks on which one thread takes turns, known to the sanitizers and to valgrind. Each has
 * its own errno and its own C++ exceptions in flight. */
#ifndef SH_BASE_FIBER_H
#define SH_BASE_FIBER_H

#include "base/range.h"
#include "base/stack_switch.h"

struct sh_fiber {
    void *saved; /* its stack pointer, while another runs */
    struct sh_fiber_details *details;
};

/* What a thread has one of, and its fibers need one each. */
struct sh_fiber_thread {
    int *error_number;
    struct sh_exceptions {
        void *caught;
        unsigned uncaught;
    } * exceptions; /* the C++ ABI's __cxa_eh_globals */
    bool is_plain;  /* sh_stack_switch is all that a switch needs */
};

/* The calling thread's. */
struct sh_fiber_thread sh_fiber_thread(void);

/* Whether a sanitizer runs, which makes each fiber cost about as much as a thread. */
bool sh_fibers_are_sanitized(void);

/* For whatever stack the first switch from it is made on. Fibers last as long as the process. */
void sh_fiber_create_home(struct sh_fiber *fiber);
/* `entry` never returns. */
void sh_fiber_create(struct sh_fiber *fiber, struct sh_range stack, void (*entry)(void *),
                     void *argument);

void sh_fiber_switch_slowly(const struct sh_fiber_thread *thread, struct sh_fiber *from,
                            struct sh_fiber *to);

/* Returns when some fiber switches back. That may be on another thread, if `*thread` says so. */
SH_INLINE void sh_fiber_switch(const struct sh_fiber_thread *thread, struct sh_fiber *from,
                               struct sh_fiber *to)
{
    int error_number = *thread->error_number;
    if (SH_LIKELY(thread->is_plain && !thread->exceptions->caught && !thread->exceptions->uncaught))
        sh_stack_switch(&from->saved, to->saved);
    else
        sh_fiber_switch_slowly(thread, from, to);
    *thread->error_number = error_number;
}

#endif
