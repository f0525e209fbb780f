/* The layout of the tools' symmetric memory. */
#ifndef SH_TOOLS_RECORD_AREA_H
#define SH_TOOLS_RECORD_AREA_H

#include "base/cpu.h"
#include "tools/check/exchange.h"
#include "tools/record/status.h"

enum { SH_MAIL_SLOTS = 2, SH_WINDOW_BYTES = 512 << 10 };

/* What one other PE tells this one. */
struct sh_inbox {
    struct sh_mail_slot {
        struct sh_letter letter;
        uint64_t number; /* from 1; written after the letter */
    } slots[SH_MAIL_SLOTS];
    uint64_t letters_taken; /* written here, for that PE to read */

    uint64_t plea;     /* for a report on the job */
    uint64_t question; /* a ticket, asking for this PE's status */
    uint64_t answer;   /* our ticket: that PE's status is ready */

    uint64_t bytes_offered; /* of that PE's profile, so far */
    uint64_t bytes_taken;   /* of ours */
} __attribute__((aligned(256)));

struct sh_area {
    uint64_t misuses; /* on PE 0, so that only the first is reported */
    struct sh_status status;
    char window[SH_WINDOW_BYTES]; /* the next part of the profile */
    struct sh_inbox from[];
};

_Static_assert(sizeof(struct sh_inbox) == 256, "the runtime reserves 256 bytes a PE");

extern SH_HIDDEN struct sh_area *sh_area;

/* Acquire, to see what the sender wrote before the word. */
SH_INLINE uint64_t sh_area_read(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

#endif
