/* Aggregation by hand, with standard routines alone. In a round, each PE sorts words into a parcel
 * for each PE, and all trade their parcels with one put each and a barrier. */
#ifndef BENCH_BULK_H
#define BENCH_BULK_H

#include <stddef.h>
#include <stdint.h>

enum {
    ROUND = 1 << 15, /* iterations that share a round: enough to pay for its barrier */
    PARCEL_WORDS = 2 * ROUND
};

/* For each PE, where its next word goes in what will be sent, or comes from in what has arrived. */
struct bulk {
    uint64_t **out;
    const uint64_t **in;
    const uint64_t **in_end;
    uint64_t *outboxes, *inboxes;
    size_t trades;
};

/* All three are collective. What has arrived lasts until the next trade. */
struct bulk bulk_open(void);
void bulk_trade(struct bulk *bulk);
void bulk_close(struct bulk *bulk);

#endif
