/* The executable's global variables as symmetric segments. The library's constructor moves them
 * onto shared memory where that is safe; they stay there for the life of the process. */
#ifndef SH_MEMHEAP_GLOBALS_H
#define SH_MEMHEAP_GLOBALS_H

/* Commits their extents, shared or not. */
void sh_globals_start(void);
void sh_globals_stop(void);

#endif
