/* Symmetric memory is registered piece by piece, so that one transfer neither pins a large heap nor
 * stalls its owner for long. Pieces have the same bounds on every PE. */
#ifndef SH_TRANSPORTS_ENGINE_PIECE_H
#define SH_TRANSPORTS_ENGINE_PIECE_H

#include "base/range.h"
#include "memheap/space.h"

struct sh_piece {
    enum sh_segment segment;
    struct sh_range offsets;
};

/* Its offsets are empty if no extent holds the place. */
struct sh_piece sh_piece_at(struct sh_place place);

/* A table is a root for tsearch, and its entries start with a piece. It owns them. */
void *sh_piece_find(void *const *table, struct sh_place place);
void *sh_piece_add(void **table, struct sh_piece piece, size_t entry_size);
void sh_piece_table_free(void *table);

#endif
