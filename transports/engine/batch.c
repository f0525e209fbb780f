#include "transports/engine/batch.h"

/* Far enough ahead, in a run of records of one kind, to hide a cache miss. */
enum { PREFETCH_RECORDS = 16 };

static const char truncated[] = "is cut short";
static const char outside[] = "lies outside symmetric memory";
static const char bad_word[] = "has a bad width, alignment or operation";
static const char no_target[] = "is for no PE of this node";
static const char receiver_only[] = "cannot be passed on to a neighbour";
static const char oversized[] = "asks for too long a reply";

struct decoder {
    const struct sh_batch_receiver *receiver;
    struct sh_channel *channel;
    struct sh_target *targets;
    size_t target_count;
    unsigned target_bits;
    uint64_t offset_mask;
    struct sh_target *target; /* of the current record */
    const char *next;
    size_t left;
};

SH_INLINE unsigned field(uint64_t head, unsigned from_bit, unsigned to_bit)
{
    return (unsigned)(head >> from_bit) & ((1U << (to_bit - from_bit)) - 1);
}

SH_INLINE enum sh_record_kind kind_of(uint64_t head)
{
    return field(head, 0, SH_HEAD_SEGMENT_SHIFT);
}

SH_INLINE enum sh_segment segment_of(uint64_t head)
{
    return field(head, SH_HEAD_SEGMENT_SHIFT, SH_HEAD_OP_SHIFT);
}

SH_INLINE unsigned width_of(uint64_t head)
{
    return field(head, SH_HEAD_WIDTH_SHIFT, SH_HEAD_OFFSET_SHIFT);
}

SH_INLINE size_t offset_of(const struct decoder *decoder, uint64_t head)
{
    return head >> SH_HEAD_OFFSET_SHIFT & decoder->offset_mask;
}

SH_INLINE size_t target_of(const struct decoder *decoder, uint64_t head)
{
    return head >> 1 >> (63 - decoder->target_bits);
}

/* The next `bytes` of the batch, or NULL. `left` is a multiple of a word, so padding fits too. */
SH_INLINE const char *take(struct decoder *decoder, size_t bytes)
{
    if (SH_UNLIKELY(bytes > decoder->left))
        return NULL;
    const char *taken = decoder->next;
    decoder->next += sh_record_padded(bytes);
    decoder->left -= sh_record_padded(bytes);
    return taken;
}

SH_INLINE bool take_words(struct decoder *decoder, uint64_t *words, size_t count)
{
    const char *taken = take(decoder, count * SH_WORD);
    if (taken)
        memcpy(words, taken, count * SH_WORD);
    return taken;
}

/* Every address that a record touches comes from here. NULL unless one segment holds the range. */
SH_INLINE char *resolve_in(const struct sh_target *target, const struct decoder *decoder,
                           uint64_t head, size_t bytes)
{
    if (SH_UNLIKELY(segment_of(head) >= SH_SEGMENT_COUNT))
        return NULL;
    const struct sh_view *view = &target->segments[segment_of(head)];
    size_t offset = offset_of(decoder, head);
    return sh_view_holds(view, offset, bytes) ? view->base + offset : NULL;
}

SH_INLINE char *resolve(const struct decoder *decoder, uint64_t head, size_t bytes)
{
    return resolve_in(decoder->target, decoder, head, bytes);
}

SH_INLINE bool enter_target(struct decoder *decoder, uint64_t head)
{
    if (!decoder->target_bits)
        return true;
    size_t index = target_of(decoder, head);
    if (SH_UNLIKELY(index >= decoder->target_count))
        return false;
    struct sh_target *target = decoder->target = &decoder->targets[index];
    if (SH_UNLIKELY(!target->is_reached)) {
        struct sh_targets *targets = decoder->receiver->targets;
        targets->reached[targets->reached_count++] = (unsigned)index;
        target->is_reached = true;
        target->written = (struct sh_range){SIZE_MAX, 0};
    }
    return true;
}

SH_INLINE void note_store(const struct decoder *decoder, uint64_t head, size_t bytes)
{
    if (!decoder->target_bits)
        return;
    struct sh_range *written = &decoder->target->written;
    struct sh_range range =
        sh_numbers_of((struct sh_place){segment_of(head), offset_of(decoder, head)}, bytes);
    *written =
        (struct sh_range){sh_min(written->start, range.start), sh_max(written->end, range.end)};
}

/* A guess: the word ahead may be data and no head at all, which costs only a useless prefetch. */
SH_INLINE void prefetch_ahead(const struct decoder *decoder, size_t record_words, bool writes)
{
    size_t ahead = PREFETCH_RECORDS * record_words * SH_WORD;
    if (decoder->left <= ahead)
        return;
    uint64_t head = sh_word_read(decoder->next + ahead, SH_WORD);
    size_t index = target_of(decoder, head);
    const char *word = index < decoder->target_count
                           ? resolve_in(&decoder->targets[index], decoder, head, 1)
                           : NULL;
    if (word && writes)
        sh_cpu_prefetch_for_write(word);
    else if (word)
        __builtin_prefetch(word);
}

SH_INLINE const char *store(struct decoder *decoder, uint64_t head)
{
    const char *value = take(decoder, SH_WORD);
    unsigned width = width_of(head);
    char *dest = resolve(decoder, head, width);
    if (!value)
        return truncated;
    if (width > SH_WORD)
        return bad_word;
    if (!dest)
        return outside;
    prefetch_ahead(decoder, 2, true);
    sh_local_copy(dest, value, width);
    note_store(decoder, head, width);
    return NULL;
}

SH_INLINE const char *atomic(struct decoder *decoder, uint64_t head, bool fetches)
{
    uint64_t operands[2] = {0, 0};
    if (!take_words(decoder, operands, fetches ? 2 : 1))
        return truncated;
    struct sh_atomic request = {field(head, SH_HEAD_OP_SHIFT, SH_HEAD_WIDTH_SHIFT), width_of(head),
                                operands[0], operands[1]};
    char *word = resolve(decoder, head, request.width);
    if (!word)
        return outside;
    if ((request.width != 4 && request.width != 8) || ((uintptr_t)word & (request.width - 1)) ||
        request.op >= SH_ATOMIC_OP_COUNT)
        return bad_word;
    prefetch_ahead(decoder, fetches ? 3 : 2, request.op != SH_ATOMIC_FETCH);
    if (fetches && request.op == SH_ATOMIC_FETCH) /* a load, which could overtake earlier records */
        sh_cpu_complete_stores();
    uint64_t earlier = sh_local_atomic(word, request);
    if (request.op != SH_ATOMIC_FETCH)
        note_store(decoder, head, request.width);
    if (fetches)
        sh_word_write(decoder->receiver->reply(decoder->channel, request.width), request.width,
                      earlier);
    return NULL;
}

/* The blocks of symmetric memory that a put or get names. */
struct blocks {
    char *first;
    size_t block, count, stride, total, span;
};

SH_INLINE const char *take_blocks(struct decoder *decoder, uint64_t head, bool strided,
                                  struct blocks *blocks)
{
    uint64_t words[3] = {0, 1, 0};
    if (!take_words(decoder, words, strided ? 3 : 1))
        return truncated;
    *blocks = (struct blocks){NULL, words[0], words[1], strided ? words[2] : words[0], 0, 0};
    size_t span;
    if (!blocks->block || !blocks->count || blocks->stride < blocks->block ||
        __builtin_mul_overflow(blocks->count - 1, blocks->stride, &span) ||
        __builtin_add_overflow(span, blocks->block, &span))
        return outside;
    blocks->total = blocks->block * blocks->count; /* at most the span */
    blocks->span = span;
    blocks->first = resolve(decoder, head, span);
    return blocks->first ? NULL : outside;
}

SH_INLINE const char *put(struct decoder *decoder, uint64_t head, bool strided)
{
    struct blocks to;
    const char *fault = take_blocks(decoder, head, strided, &to);
    if (fault)
        return fault;
    const char *data = take(decoder, to.total);
    if (!data)
        return truncated;
    if (strided)
        sh_local_copy_strided(
            to.first, data,
            (struct sh_strides){(ptrdiff_t)to.stride, (ptrdiff_t)to.block, to.block, to.count});
    else
        sh_local_copy(to.first, data, to.total);
    note_store(decoder, head, to.span);
    return NULL;
}

SH_INLINE const char *get(struct decoder *decoder, uint64_t head, bool strided)
{
    struct blocks from;
    const char *fault = take_blocks(decoder, head, strided, &from);
    if (fault)
        return fault;
    if (from.total > decoder->receiver->largest_reply)
        return oversized;
    if (!strided)
        prefetch_ahead(decoder, 2, false);
    void *reply = decoder->receiver->reply(decoder->channel, from.total);
    if (strided)
        sh_local_copy_strided(reply, from.first,
                              (struct sh_strides){(ptrdiff_t)from.block, (ptrdiff_t)from.stride,
                                                  from.block, from.count});
    else
        sh_local_copy(reply, from.first, from.total);
    return NULL;
}

static const char *send_key(const struct sh_batch_receiver *receiver, struct sh_channel *channel,
                            struct sh_place place, bool sparingly)
{
    struct sh_packed_key key = {0};
    if (place.segment >= SH_SEGMENT_COUNT || !receiver->pack_key(channel, place, sparingly, &key))
        return outside;
    memcpy(receiver->reply(channel, sizeof key), &key, sizeof key);
    return NULL;
}

SH_INLINE const char *hand_over(struct decoder *decoder, uint64_t head,
                                bool (*accept)(struct sh_channel *, const void *, size_t))
{
    if (target_of(decoder, head))
        return receiver_only;
    size_t size = offset_of(decoder, head);
    const char *data = take(decoder, size);
    if (!data)
        return truncated;
    return accept(decoder->channel, data, size) ? NULL : "was not expected";
}

SH_INLINE const char *execute(struct decoder *decoder, uint64_t head)
{
    switch (kind_of(head)) {
    case SH_RECORD_STORE:
        return store(decoder, head);
    case SH_RECORD_UPDATE:
        return atomic(decoder, head, false);
    case SH_RECORD_FETCH:
        return atomic(decoder, head, true);
    case SH_RECORD_PUT:
        return put(decoder, head, false);
    case SH_RECORD_GET:
        return get(decoder, head, false);
    case SH_RECORD_PUT_STRIDED:
        return put(decoder, head, true);
    case SH_RECORD_GET_STRIDED:
        return get(decoder, head, true);
    case SH_RECORD_KEY:
    case SH_RECORD_CHEAP_KEY:
        if (target_of(decoder, head))
            return receiver_only;
        return send_key(decoder->receiver, decoder->channel,
                        (struct sh_place){segment_of(head), offset_of(decoder, head)},
                        kind_of(head) == SH_RECORD_CHEAP_KEY);
    case SH_RECORD_NUDGE:
    case SH_RECORD_ASK_FOR_NUDGE:
        if (target_of(decoder, head))
            return receiver_only;
        decoder->receiver->take_nudge(decoder->channel, kind_of(head) == SH_RECORD_ASK_FOR_NUDGE);
        return NULL;
    case SH_RECORD_REPLY:
        return hand_over(decoder, head, decoder->receiver->take_reply);
    case SH_RECORD_ADDRESS:
        return hand_over(decoder, head, decoder->receiver->take_address);
    default:
        return "is of no known kind";
    }
}

SH_INLINE const char *execute_all(const struct sh_batch_receiver *receiver,
                                  struct sh_channel *channel, unsigned target_bits,
                                  const void *records, size_t size)
{
    struct decoder decoder = {.receiver = receiver,
                              .channel = channel,
                              .targets = receiver->targets->all,
                              .target_count = receiver->targets->count,
                              .target_bits = target_bits,
                              .offset_mask = UINT64_MAX >> (SH_HEAD_OFFSET_SHIFT + target_bits),
                              .target = receiver->targets->all,
                              .next = records,
                              .left = size};
    uint64_t head;
    while (take_words(&decoder, &head, 1)) {
        /* Records take effect in order, which is all that a fence between them asks for. */
        sh_cpu_order_stores();
        const char *fault = enter_target(&decoder, head) ? execute(&decoder, head) : no_target;
        if (SH_UNLIKELY(fault))
            return fault;
    }
    return NULL;
}

const char *sh_batch_execute(const struct sh_batch_receiver *receiver, struct sh_channel *channel,
                             unsigned target_bits, const void *records, size_t size)
{
    if (size % SH_WORD)
        return truncated;
    if (target_bits > SH_MAX_TARGET_BITS)
        return no_target;
    /* A loop of its own for batches that name no targets, which then pay nothing for them. */
    return target_bits ? execute_all(receiver, channel, target_bits, records, size)
                       : execute_all(receiver, channel, 0, records, size);
}
