/* Empties a pipe into memory, so that its writer never waits. prterun must not: while it does, it
 * neither ends its PEs nor cleans up, and it gathers their output in memory all the same. */
#ifndef SH_LAUNCHER_SPOOL_H
#define SH_LAUNCHER_SPOOL_H

#include <sys/types.h>

enum { SPOOL_PIECE_SIZE = 64 << 10 };

struct spool;

/* Takes over `pipe_fd`, which must not block. `*ready_fd` is readable while there is a piece. */
struct spool *spool_start(int pipe_fd, int *ready_fd);

/* Returns the size of the oldest piece, or -1 with EAGAIN if there is none. */
ssize_t spool_take(struct spool *spool, char bytes[SPOOL_PIECE_SIZE]);

/* Adds what is in the pipe now, and no more. */
void spool_stop(struct spool *spool);

/* Grows whenever any spool gets something. */
unsigned long spool_progress(void);

#endif
