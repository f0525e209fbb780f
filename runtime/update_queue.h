/* Overlaps the cache misses of atomic updates to mapped memory. An update is prefetched when it
 * enters the queue and applied when later ones push it out. Any thread may use a queue. */
#ifndef SH_RUNTIME_UPDATE_QUEUE_H
#define SH_RUNTIME_UPDATE_QUEUE_H

#include "transports/engine/local.h"

/* Release it with free, once closed. */
struct sh_update_queue *sh_update_queue_create(void);
/* `word` is a mapping of the world PE `pe`, and `code` an SH_ATOMIC_CODE. */
void sh_update_queue_add(void *word, uint64_t value, int pe, unsigned code,
                         struct sh_update_queue *queue);
void sh_update_queue_drain(struct sh_update_queue *queue);

/* A queue starts closed. Closing drains it, and a closed queue applies each update at once. */
void sh_update_queue_set_open(struct sh_update_queue *queue, bool open);

#endif
