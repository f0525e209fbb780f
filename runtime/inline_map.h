/* The address map that the inline routines of symheap/inline.h read. */
#ifndef SH_RUNTIME_INLINE_MAP_H
#define SH_RUNTIME_INLINE_MAP_H

#include <stdbool.h>

/* Once the heap exists, unless a profiler must see every call. The map stays closed if the table of
 * views is not where programs expect it. */
void sh_inline_map_open(void);
void sh_inline_map_close(void);

/* After sh_wait_follows_reads has changed. */
void sh_inline_map_follow_reads(void);

/* Whether the default context may hold a batch session's updates, or copies by the GPU. */
void sh_inline_map_note_pending(bool is_possible);

#endif
