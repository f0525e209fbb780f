/* The wire format, and its decoder. A batch is a header and then records, each a multiple of 8
 * bytes long and starting with a head word. All PEs run one binary, so byte order is the CPU's. */
#ifndef SH_TRANSPORTS_ENGINE_BATCH_H
#define SH_TRANSPORTS_ENGINE_BATCH_H

#include "base/range.h"
#include "memheap/space.h"
#include "transports/engine/local.h"
#include "transports/modules/module.h"

/* How soon a channel has to answer its peer. Senders also ask for acknowledgements with it. */
enum sh_flush_priority {
    SH_FLUSH_NONE,
    SH_FLUSH_ON_TIMER, /* within a millisecond or so */
    SH_FLUSH_AT_POLL,  /* at the next poll, which leaves the program time to add its answer */
    SH_FLUSH_NOW
};

/* Flow control is by credits. A request uses one for each of its own bytes and its reply's, until
 * it is acknowledged. A channel's running total of them also says how far its requests have got. */
struct sh_batch_header {
    uint32_t pe;
    uint8_t port;
    uint8_t acknowledge; /* an sh_flush_priority */
    uint8_t target_bits; /* see sh_record_target */
    bool wakes : 1;      /* the PEs that it writes to, whatever they wait for */
    bool asks_for_key : 1;
    uint64_t sequence;
    uint64_t issued;   /* the sender's requests, to the end of this batch */
    uint64_t executed; /* the receiver's requests that the sender has executed and answered */
};

/* The words that follow the head, and then the data if any. */
enum sh_record_kind {
    SH_RECORD_STORE,         /* value */
    SH_RECORD_UPDATE,        /* value */
    SH_RECORD_FETCH,         /* value, compare */
    SH_RECORD_PUT,           /* size, data */
    SH_RECORD_GET,           /* size */
    SH_RECORD_PUT_STRIDED,   /* block, blocks, stride, data */
    SH_RECORD_GET_STRIDED,   /* block, blocks, stride */
    SH_RECORD_KEY,           /* nothing; asks for that of the piece at the offset */
    SH_RECORD_CHEAP_KEY,     /* likewise, unless registering the piece would cost much memory */
    SH_RECORD_NUDGE,         /* nothing; see nudges.h */
    SH_RECORD_ASK_FOR_NUDGE, /* nothing */
    SH_RECORD_REPLY,         /* data, to the oldest unanswered request; the offset is its size */
    SH_RECORD_ADDRESS,       /* data, the sending port's address; the offset is its size */
    SH_RECORD_KIND_COUNT
};

enum {
    SH_WORD = 8,
    /* The head word holds the kind in its lowest bits, and then these. */
    SH_HEAD_SEGMENT_SHIFT = 4,
    SH_HEAD_OP_SHIFT = 7,
    SH_HEAD_WIDTH_SHIFT = 11,
    SH_HEAD_OFFSET_SHIFT = 15,
    SH_MAX_TARGET_BITS = 16
};

/* The head's highest `bits` say whose memory a record is for: 0 the receiver's, and otherwise that
 * of the PE whose rank in the receiver's node is one less. The offset can spare them, because a
 * gateway fits the segments of all its node's PEs into one address space. */
SH_INLINE uint64_t sh_record_target(unsigned target, unsigned bits)
{
    return (uint64_t)target << (63 - bits) << 1;
}

SH_INLINE uint64_t sh_record_head(enum sh_record_kind kind, struct sh_place place)
{
    return kind | (uint64_t)place.segment << SH_HEAD_SEGMENT_SHIFT |
           (uint64_t)place.offset << SH_HEAD_OFFSET_SHIFT;
}

SH_INLINE uint64_t sh_record_word_head(enum sh_record_kind kind, struct sh_place place,
                                       enum sh_atomic_op op, size_t width)
{
    return sh_record_head(kind, place) | (uint64_t)op << SH_HEAD_OP_SHIFT |
           (uint64_t)width << SH_HEAD_WIDTH_SHIFT;
}

SH_INLINE size_t sh_record_padded(size_t bytes)
{
    return (bytes + SH_WORD - 1) & ~(size_t)(SH_WORD - 1);
}

/* A PE whose memory the receiver's records can name. */
struct sh_target {
    const struct sh_view *segments; /* SH_SEGMENT_COUNT of them */
    bool is_reached;
    struct sh_range written; /* spans all stores since then, numbered by sh_numbers_of */
};

/* The decoder adds to `reached` if a batch has target bits, and its caller empties that. */
struct sh_targets {
    struct sh_target *all; /* the receiver, and then its node */
    size_t count;
    unsigned *reached;
    size_t reached_count;
};

/* What the decoder works on. Its upcalls run under the port's lock and, but for `pack_key`, within
 * the transport's poll. They may allocate and start sends, but never wait, poll or connect. */
struct sh_batch_receiver {
    struct sh_targets *targets;
    size_t largest_reply;
    /* Space for the reply to a request. */
    void *(*reply)(struct sh_channel *channel, size_t size);
    /* These return false if the record makes no sense. */
    bool (*take_reply)(struct sh_channel *channel, const void *data, size_t size);
    bool (*take_address)(struct sh_channel *channel, const void *address, size_t size);
    bool (*pack_key)(struct sh_channel *channel, struct sh_place place, bool sparingly,
                     struct sh_packed_key *key);
    void (*take_nudge)(struct sh_channel *channel, bool asks);
};

/* Executes records in order, trusting nothing in them. They need not be aligned. Returns NULL, or
 * what is wrong with the record at which it stopped. */
const char *sh_batch_execute(const struct sh_batch_receiver *receiver, struct sh_channel *channel,
                             unsigned target_bits, const void *records, size_t size);

#endif
