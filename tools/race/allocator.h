/* Some allocators, such as jemalloc, lock POSIX mutexes. The detector allocates too, and so must
 * keep out while a thread holds one. Nor are they synchronisation that a program can rely on. */
#ifndef SH_TOOLS_RACE_ALLOCATOR_H
#define SH_TOOLS_RACE_ALLOCATOR_H

#include <stdbool.h>

/* Finds out where its code is. It may die. */
void sh_allocator_probe(void);

/* After the code at `caller` has locked a mutex. */
void sh_allocator_note_lock(const void *caller);
/* Before it unlocks one. Returns whether that is the allocator's. */
bool sh_allocator_note_unlock(const void *caller);

/* Whether this thread holds one of the allocator's mutexes. */
bool sh_allocator_is_locked(void);

#endif
