/* Adding the records that several files make. All calls need the port's lock, and may drop it. */
#ifndef SH_TRANSPORTS_ENGINE_RECORDS_H
#define SH_TRANSPORTS_ENGINE_RECORDS_H

#include "transports/engine/context.h"

SH_INLINE void sh_add_store(struct sh_net_context *context, struct sh_path path,
                            struct sh_place dest, uint64_t value, size_t bytes)
{
    uint64_t *record = sh_net_context_request(context, path.channel, 2 * SH_WORD, 0);
    record[0] = path.target | sh_record_word_head(SH_RECORD_STORE, dest, 0, bytes);
    record[1] = value;
}

/* Returns the space for the data, which fits a message. */
SH_INLINE void *sh_add_put_head(struct sh_net_context *context, struct sh_path path,
                                struct sh_place dest, size_t bytes)
{
    uint64_t *record =
        sh_net_context_request(context, path.channel, 2 * SH_WORD + sh_record_padded(bytes), 0);
    record[0] = path.target | sh_record_head(SH_RECORD_PUT, dest);
    record[1] = bytes;
    return record + 2;
}

SH_INLINE void sh_add_put(struct sh_net_context *context, struct sh_path path, struct sh_place dest,
                          const void *source, size_t bytes)
{
    if (bytes > SH_WORD) {
        sh_copy(sh_add_put_head(context, path, dest, bytes), source, bytes);
        return;
    }
    uint64_t value = 0;
    sh_local_copy(&value, source, bytes);
    sh_add_store(context, path, dest, value, bytes);
}

/* The reply fits a message. */
SH_INLINE void sh_add_get(struct sh_net_context *context, struct sh_path path, void *dest,
                          struct sh_place source, size_t bytes)
{
    uint64_t *record = sh_net_context_request(context, path.channel, 2 * SH_WORD, SH_WORD + bytes);
    record[0] = path.target | sh_record_head(SH_RECORD_GET, source);
    record[1] = bytes;
    sh_channel_await_reply(path.channel, (struct sh_awaited_reply){dest, 0, (uint32_t)bytes, 1});
}

SH_INLINE void sh_add_fetch(struct sh_net_context *context, struct sh_path path, void *fetched,
                            struct sh_place word, struct sh_atomic atomic)
{
    uint64_t *record = sh_net_context_request(context, path.channel, 3 * SH_WORD, 2 * SH_WORD);
    record[0] = path.target | sh_record_word_head(SH_RECORD_FETCH, word, atomic.op, atomic.width);
    record[1] = atomic.value;
    record[2] = atomic.compare;
    sh_channel_await_reply(path.channel, (struct sh_awaited_reply){fetched, 0, atomic.width, 1});
}

#endif
