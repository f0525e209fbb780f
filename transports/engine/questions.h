/* The records that ask for a reply. Both calls need the port's lock, and may drop it. */
#ifndef SH_TRANSPORTS_ENGINE_QUESTIONS_H
#define SH_TRANSPORTS_ENGINE_QUESTIONS_H

#include "transports/engine/context.h"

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
