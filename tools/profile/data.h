/* One PE's profile, as it travels to PE 0, and the writing of all of them. */
#ifndef SH_TOOLS_PROFILE_DATA_H
#define SH_TOOLS_PROFILE_DATA_H

#include "tools/record/text.h"

#include <stdint.h>

enum sh_transfer_kind { SH_PUTS, SH_GETS, SH_ATOMICS, SH_TRANSFER_KINDS };

enum sh_activity {
    SH_IN_TRANSFERS,
    SH_IN_OTHER_CALLS,
    SH_IN_QUIET,
    SH_FIRST_WAITING = SH_IN_QUIET,
    SH_IN_COLLECTIVES,
    SH_IN_WAITS,
    SH_IN_LOCKS,
    SH_ACTIVITIES
};

/* Class 0 is the empty transfer; class k has the other sizes up to 2^(k-1) bytes. */
enum { SH_SIZE_CLASSES = 66 };

struct sh_transfer_counts {
    uint64_t operations[SH_TRANSFER_KINDS], bytes[SH_TRANSFER_KINDS];
};

struct sh_target_profile {
    uint64_t pe;
    struct sh_transfer_counts traffic;
    uint64_t collectives, collective_bytes; /* in which it was given this PE's data */
};

static inline bool sh_has_transfers(const struct sh_target_profile *target)
{
    const uint64_t *operations = target->traffic.operations;
    return operations[SH_PUTS] || operations[SH_GETS] || operations[SH_ATOMICS];
}

#define SH_SEVERAL_SITES UINT32_MAX

/* A stretch of the timeline. */
struct sh_slice {
    uint64_t start_ns, ns, calls;
    uint32_t site, thread;
};

struct sh_site_profile {
    char routine[64], site[160];
    uint64_t calls, bytes, ns;
    struct sh_text callers; /* see sh_stack_text */
};

/* In memory its sites follow it, then its targets, and then its slices. */
struct sh_pe_profile {
    char host[72];
    uint64_t recorded_ns, peak_heap_bytes;
    uint64_t ns[SH_ACTIVITIES];
    uint64_t sizes[SH_SIZE_CLASSES][SH_TRANSFER_KINDS];
    uint64_t site_count, target_count, slice_count;
    bool is_missing; /* the PE did not answer */
};

static inline struct sh_site_profile *sh_profile_sites(struct sh_pe_profile *profile)
{
    return (struct sh_site_profile *)(profile + 1);
}

static inline struct sh_target_profile *sh_profile_targets(struct sh_pe_profile *profile)
{
    return (struct sh_target_profile *)(sh_profile_sites(profile) + profile->site_count);
}

static inline struct sh_slice *sh_profile_slices(struct sh_pe_profile *profile)
{
    return (struct sh_slice *)(sh_profile_targets(profile) + profile->target_count);
}

static inline size_t sh_profile_bytes(const struct sh_pe_profile *profile)
{
    return sizeof *profile + profile->site_count * sizeof(struct sh_site_profile) +
           profile->target_count * sizeof(struct sh_target_profile) +
           profile->slice_count * sizeof(struct sh_slice);
}

enum sh_ending {
    SH_ENDED_BY_FINALIZE,
    SH_ENDED_BY_HANG,
    SH_ENDED_BY_SIGTERM,
    SH_ENDED_BY_GLOBAL_EXIT
};

struct sh_job_profile {
    const char *command; /* its words, each ended by a null byte */
    size_t command_bytes;
    int npes;
    struct sh_pe_profile **pes;
    enum sh_ending ending;
    bool has_timeline;
};

/* Writes the page at `path` and the other files beside it, and prints a summary. */
bool sh_profile_write(const struct sh_job_profile *job, const char *path, struct sh_error *error);

/* Whether sh_profile_write could do so, and lose no other file. Changes no file. */
bool sh_profile_can_write(const char *path, bool with_timeline, struct sh_error *error);

#endif
