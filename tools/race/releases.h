/* Synchronisation through a word: whoever writes it releases what it knows, and whoever waits for
 * it or fetches it acquires that. Words share a limited number of slots, which can only hide a
 * race. */
#ifndef SH_TOOLS_RACE_RELEASES_H
#define SH_TOOLS_RACE_RELEASES_H

#include "tools/race/agents.h"

/* For puts of many words, any of which might be awaited. */
enum { SH_BULK_SLOT = SH_RACE_SLOTS - 1 };

size_t sh_releases_bytes(int npes);
/* Takes a part of the area. */
void sh_releases_connect(void);
void sh_releases_close(void);

/* Of a symmetric word. */
unsigned sh_slot_of(const volatile void *word);

struct sh_release {
    int owner;
    unsigned slot, context;
    bool is_unfinished; /* the write may still be under way when its call returns */
    bool has_payload;   /* it is the signal of the agent's latest put */
};

/* Before the write. */
void sh_release(struct sh_agent *agent, struct sh_release release);

/* After the read. Other iterations may run meanwhile. Returns whether some write was unfinished. */
bool sh_acquire(struct sh_agent *agent, int owner, unsigned slot);

#endif
