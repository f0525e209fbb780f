/* What an instrumented program's own code (tools/instrument/) shares with the detector. Compiled
 * programs depend on these layouts, so a change needs a new symbol. */
#ifndef SH_TOOLS_RACE_STREAMS_H
#define SH_TOOLS_RACE_STREAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SH_RACE_HOOKS_SYMBOL "symheap_race_hooks_1"

enum { SH_STREAMS = 512, SH_WATCHED_RANGES = 4 };

/* The adjoining bytes that one instruction has loaded or stored since its thread's last call. Most
 * accesses only make one longer. */
struct sh_stream {
    const void *caller; /* NULL if it is closed */
    uintptr_t start, end;
    uintptr_t note; /* the detector's own */
};

static inline size_t sh_stream_index(const void *caller)
{
    return (uintptr_t)caller / 4 % SH_STREAMS;
}

struct sh_race_hooks {
    /* Other addresses are of no interest. Load these atomically. */
    struct sh_watched_range {
        uintptr_t start, bytes;
    } watched[SH_WATCHED_RANGES];

    /* An access that continues no stream. Returns the thread's streams, or NULL. */
    struct sh_stream *(*access)(uintptr_t address, size_t bytes, bool writes, const void *caller);

    /* Before and after one of the language's atomic operations. */
    void (*release)(const volatile void *word);
    void (*acquire)(const volatile void *word);
};

#endif
