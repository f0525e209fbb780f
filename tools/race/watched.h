/* The ranges of addresses in which the program's own loads and stores matter. */
#ifndef SH_TOOLS_RACE_WATCHED_H
#define SH_TOOLS_RACE_WATCHED_H

#include "base/cpu.h"
#include "base/range.h"
#include "tools/race/streams.h"

enum sh_watched { SH_WATCHED_HEAP, SH_WATCHED_GLOBALS, SH_WATCHED_BUFFERS, SH_WATCHED_NEIGHBOURS };

extern __attribute__((visibility("default"))) struct sh_race_hooks
    sh_race_hooks __asm__(SH_RACE_HOOKS_SYMBOL);

struct sh_range sh_watched_range(enum sh_watched which);

/* Makes it the smallest range that holds both. */
void sh_watch_also(enum sh_watched which, struct sh_range range);
void sh_watch_none(enum sh_watched which);

#endif
