/* Finding libshmem, and starting and stopping the tools with it. */
#ifndef SH_TOOLS_RECORD_JOB_H
#define SH_TOOLS_RECORD_JOB_H

#include "runtime/job/tool_interface.h"
#include "tools/record/call.h"

struct sh_session {
    atomic_bool connected;      /* a tool is on, and the library is between init and finalize */
    atomic_bool allows_threads; /* the program asked for SHMEM_THREAD_MULTIPLE, or what it has */
    bool checking;
    bool profiling;
    int me;
    int npes;
    const struct sh_tool_interface *runtime;
};

extern SH_HIDDEN struct sh_session sh_session;

SH_INLINE bool sh_session_is_connected(void)
{
    /* Acquire, to see the tools as the initialising thread set them up. */
    return atomic_load_explicit(&sh_session.connected, memory_order_acquire);
}

/* 0 also in a forked child and during a global exit, where the tools are still connected. */
SH_INLINE int sh_session_open_inits(void)
{
    return atomic_load_explicit(&sh_session.runtime->state->open_inits, memory_order_relaxed);
}

void sh_session_look_up(struct sh_routine *routine);

/* Sets routine->real. */
SH_INLINE void sh_session_resolve(struct sh_routine *routine)
{
    if (SH_UNLIKELY(!atomic_load_explicit(&routine->real, memory_order_relaxed)))
        sh_session_look_up(routine);
}

/* Returns whether any tool is on. */
bool sh_session_before_init(void);
void sh_session_after_init(void);

/* Whether several threads of this PE may be in the library at once. */
bool sh_session_is_threaded(void);

/* A symmetric address as a nonzero number that is the same on every PE; 0 for any other. */
uint64_t sh_session_place(const void *address);

#endif
