/* The symmetric memory through which the members of one team or active set talk. A member writes
 * to the others' scratch and reads only its own, and it awaits everything that is sent to it. So
 * between collectives nothing is on its way, and a PE may give its scratch up without asking. */
#ifndef SH_RUNTIME_COLL_SCRATCH_H
#define SH_RUNTIME_COLL_SCRATCH_H

#include "base/cpu.h"

#include <stdalign.h>
#include <stdint.h>

enum {
    SH_MAILBOXES = 16,
    SH_MAILBOX_BYTES = 496, /* with its stamp, eight cache lines */
    SH_SIGNAL_ROWS = 16,
    SH_SIGNAL_ROUNDS = 32 /* one for each bit of a PE number */
};

/* A short message shares its stamp's cache line, so it arrives with one miss. */
struct sh_mailbox {
    alignas(SH_CACHE_LINE) uint64_t stamp;
    alignas(16) char payload[SH_MAILBOX_BYTES];
};

typedef uint64_t sh_signal_row[SH_SIGNAL_ROUNDS];

struct sh_scratch {
    struct sh_mailbox mailboxes[SH_MAILBOXES][2]; /* for tree.h: by sender and the step's parity */
    sh_signal_row signals[SH_SIGNAL_ROWS];        /* for subcomm.h */
};

#endif
