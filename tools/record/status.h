/* A snapshot of this PE: where its threads are, its locks, and the collectives it has entered. */
#ifndef SH_TOOLS_RECORD_STATUS_H
#define SH_TOOLS_RECORD_STATUS_H

#include "tools/record/text.h"

#include <stdint.h>

enum { SH_STATUS_THREADS = 16, SH_STATUS_LOCKS = 32, SH_STATUS_GROUPS = 512 };

struct sh_thread_status {
    struct sh_text where;
    struct sh_text callers;
    struct sh_text call; /* a collective's, with its arguments */
    uint64_t lock;       /* the place of the one it waits for, or 0 */

    /* In a collective: */
    uint64_t group, turn, operation;
    int start, stride, size; /* the members; size is 0 if they are irregular */
};

struct sh_status {
    unsigned thread_count, lock_count, group_count;
    unsigned threads_left_out, groups_left_out;
    struct sh_thread_status threads[SH_STATUS_THREADS];
    struct sh_lock_status {
        uint64_t place;
        char taken_at[120];
    } locks[SH_STATUS_LOCKS];
    struct sh_group_status {
        uint64_t id, turns;
    } groups[SH_STATUS_GROUPS];
};

void sh_status_fill(struct sh_status *status);

#endif
