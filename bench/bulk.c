#include "bulk.h"

#include "kernels.h"

#include <stdlib.h>

/* A parcel's length travels ahead of it, in the same put. */
enum { BOX_WORDS = 1 + PARCEL_WORDS };

static uint64_t *outbox(const struct bulk *bulk, int receiver)
{
    return bulk->outboxes + (size_t)receiver * BOX_WORDS;
}

/* Trades alternate between two sets, so that none needs a second barrier. */
static uint64_t *inbox(const struct bulk *bulk, int sender)
{
    return bulk->inboxes + (2 * (size_t)sender + bulk->trades % 2) * BOX_WORDS;
}

/* A PE writes its parcel to itself where it will read it. */
static uint64_t *box_to_fill(const struct bulk *bulk, int receiver)
{
    return receiver == me ? inbox(bulk, me) : outbox(bulk, receiver);
}

static void start_parcels(struct bulk *bulk)
{
    for (int pe = 0; pe < processes; pe++)
        bulk->out[pe] = box_to_fill(bulk, pe) + 1;
}

struct bulk bulk_open(void)
{
    size_t pes = (size_t)processes;
    struct bulk bulk = {.out = calloc(pes, sizeof *bulk.out),
                        .in = calloc(pes, sizeof *bulk.in),
                        .in_end = calloc(pes, sizeof *bulk.in_end),
                        .outboxes = calloc(pes * BOX_WORDS, sizeof(uint64_t)),
                        .inboxes = shmem_calloc(2 * pes * BOX_WORDS, sizeof(uint64_t))};
    require(bulk.out && bulk.in && bulk.in_end && bulk.outboxes && bulk.inboxes);
    start_parcels(&bulk);
    return bulk;
}

void bulk_trade(struct bulk *bulk)
{
    for (int distance = 0; distance < processes; distance++) {
        int pe = (me + distance) % processes;
        uint64_t *box = box_to_fill(bulk, pe);
        box[0] = (uint64_t)(bulk->out[pe] - box);
        if (pe != me)
            shmem_uint64_put_nbi(inbox(bulk, me), box, box[0], pe);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < processes; pe++) {
        const uint64_t *box = inbox(bulk, pe);
        bulk->in[pe] = box + 1;
        bulk->in_end[pe] = box + box[0];
    }
    bulk->trades++;
    start_parcels(bulk);
}

void bulk_close(struct bulk *bulk)
{
    shmem_free(bulk->inboxes);
    free(bulk->outboxes);
    free(bulk->in_end);
    free(bulk->in);
    free(bulk->out);
}
