/* Accesses are checked by the PE that owns the memory. Each PE has a ring at each owner, itself
 * included, and posts a note there just ahead of the operation and by the same path. So whenever
 * the specification has one access finished before another begins, its note has arrived first. */
#ifndef SH_TOOLS_RACE_RINGS_H
#define SH_TOOLS_RACE_RINGS_H

#include "tools/race/shadow.h"

enum sh_note_kind {
    SH_NOTE_ORDER, /* the sender's Lamport time, for the notes that follow */
    SH_NOTE_CLOCK, /* empties their clock */
    SH_NOTE_ENTRY, /* adds to it */
    SH_NOTE_VISIT,
    SH_NOTE_GREETING
};

/* What a member of a collective tells another; see meetings.c. */
struct sh_greeting {
    uint64_t tag, mark;
    uint64_t sum, partial_sum;
};

struct sh_note {
    uint8_t kind;
    uint8_t action;
    uint32_t bytes;
    union {
        uint64_t order;
        struct sh_entry entry;
        struct {
            struct sh_access access;
            uint64_t place;
        } visit;
        struct sh_greeting greeting;
    };
};

struct sh_ring_head {
    _Alignas(SH_CACHE_LINE) uint64_t posted; /* by the sender */
    _Alignas(SH_CACHE_LINE) uint64_t taken;
};

/* All of it is in the area, by sender. */
struct sh_rings {
    struct sh_ring_head *heads;
    struct sh_note *notes;
    size_t length; /* of each; a power of two */
    uint64_t *doorbell;
};

extern SH_HIDDEN struct sh_rings sh_rings;

size_t sh_rings_bytes(int npes);
/* Takes a part of the area. */
void sh_rings_connect(void);

SH_INLINE struct sh_note *sh_ring_note(int sender, uint64_t number)
{
    return &sh_rings.notes[(size_t)sender * sh_rings.length + (number & (sh_rings.length - 1))];
}

#endif
