/* The job as the tools see it: which of them are on, this PE, and the way into the runtime. */
#ifndef SH_TOOLS_RECORD_JOB_H
#define SH_TOOLS_RECORD_JOB_H

#include "runtime/job/tool_interface.h"

#include <stdatomic.h>

struct sh_tools {
    atomic_bool connected; /* a tool is on, and the library is between init and finalize */
    bool checking;
    bool checking_races;
    bool timing_hangs;
    bool profiling;
    int me;
    int npes;
    const struct sh_tool_interface *runtime;
};

extern SH_HIDDEN struct sh_tools sh_tools;

SH_INLINE bool sh_tools_are_connected(void)
{
    /* Acquire, to see the tools as the initialising thread set them up. */
    return atomic_load_explicit(&sh_tools.connected, memory_order_acquire);
}

/* 0 also in a forked child and during a global exit, where the tools are still connected. */
SH_INLINE int sh_tools_open_inits(void)
{
    return atomic_load_explicit(&sh_tools.runtime->state->open_inits, memory_order_relaxed);
}

/* A symmetric address as a nonzero number that is the same on every PE; 0 for any other. */
uint64_t sh_tools_place(const void *address);

SH_INLINE uint64_t sh_tools_number_of(struct sh_place place)
{
    return (uint64_t)(place.segment + 1) << 56 | place.offset;
}

/* This PE's address for such a number. */
SH_INLINE uintptr_t sh_tools_address(uint64_t number)
{
    return (uintptr_t)sh_tools.runtime->space->own[(number >> 56) - 1].base + (number << 8 >> 8);
}

#endif
