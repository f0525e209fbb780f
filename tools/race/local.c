#include "tools/race/local.h"

#include "tools/race/buffers.h"
#include "tools/race/sites.h"
#include "tools/race/watched.h"
#include "tools/record/array.h"
#include "tools/record/job.h"

static const enum sh_segment segments[] = {SH_SEGMENT_HEAP, SH_SEGMENT_GLOBALS,
                                           SH_SEGMENT_MORE_GLOBALS};

static struct sh_range range_of(const struct sh_view *view)
{
    return (struct sh_range){(uintptr_t)view->base, (uintptr_t)view->base + view->size};
}

void sh_local_watch_neighbours(void)
{
    const struct sh_job *job = &sh_tools.runtime->state->job;
    for (int rank = 0; rank < job->node_size; rank++) {
        const struct sh_peer *peer = &sh_tools.runtime->space->peers[job->node_pes[rank]];
        for (size_t i = 0; rank != job->node_rank && i < SH_LENGTH(segments); i++)
            sh_watch_also(SH_WATCHED_NEIGHBOURS, range_of(&peer->view[segments[i]]));
    }
}

void sh_local_watch_segments(void)
{
    for (size_t i = 0; i < SH_LENGTH(segments); i++)
        sh_watch_also(segments[i] == SH_SEGMENT_HEAP ? SH_WATCHED_HEAP : SH_WATCHED_GLOBALS,
                      range_of(&sh_tools.runtime->space->own[segments[i]]));
    if (sh_range_size(sh_watched_range(SH_WATCHED_NEIGHBOURS)))
        sh_local_watch_neighbours();
}

void sh_local_finish_stores(struct sh_agent *agent)
{
    if (sh_range_size(sh_watched_range(SH_WATCHED_NEIGHBOURS)))
        sh_agent_finish(agent, (struct sh_subject){.kind = SH_KNOWS_STORES});
}

static bool holds(struct sh_range range, const void *address)
{
    return (uintptr_t)address - range.start < sh_range_size(range);
}

int sh_local_owner_of(const void *address, const void **symmetric)
{
    const struct sh_space *space = sh_tools.runtime->space;
    const struct sh_job *job = &sh_tools.runtime->state->job;
    *symmetric = address;
    if (sh_tools_place(address))
        return sh_tools.me;
    for (int rank = 0;
         holds(sh_watched_range(SH_WATCHED_NEIGHBOURS), address) && rank < job->node_size; rank++) {
        for (size_t i = 0; i < SH_LENGTH(segments); i++) {
            const struct sh_view *view = &space->peers[job->node_pes[rank]].view[segments[i]];
            if (holds(range_of(view), address)) {
                *symmetric = space->own[segments[i]].base + ((const char *)address - view->base);
                return job->node_pes[rank];
            }
        }
    }
    return -1;
}

void sh_local_touch(struct sh_agent *agent, struct sh_deed deed, struct sh_blocks blocks)
{
    bool is_finished = sh_manners[deed.manner].finish == SH_AT_RETURN;
    const void *start = blocks.start;
    int owner = sh_local_owner_of(start, &blocks.start);
    if (owner < 0 && is_finished && !sh_range_size(sh_watched_range(SH_WATCHED_BUFFERS)))
        return;
    if (is_finished)
        deed.target = (uint16_t)(owner < 0 ? sh_tools.me : owner);
    struct sh_access access = sh_agent_access(agent, deed, sh_tools.me);
    if (owner >= 0) {
        sh_outbox_visit(agent, owner, &access, SH_CHECK_AND_REMEMBER, blocks);
        return;
    }
    for (size_t i = 0; i < blocks.count; i++) {
        uintptr_t first = (uintptr_t)start + i * blocks.stride;
        sh_buffers_visit(agent, &access, (struct sh_range){first, first + blocks.bytes});
    }
}

/* A stream's note is its site, and whether it writes. */
static void close_stream(struct sh_agent *agent, struct sh_stream *stream)
{
    struct sh_deed deed = {.site = (uint16_t)(stream->note >> 1),
                           .manner = stream->note & 1 ? SH_STORE : SH_LOAD};
    stream->caller = NULL;
    sh_local_touch(agent, deed,
                   (struct sh_blocks){(void *)stream->start, stream->end - stream->start, 1, 0});
}

static bool is_of_interest(struct sh_range bytes)
{
    const void *symmetric;
    return sh_local_owner_of((void *)bytes.start, &symmetric) >= 0 ||
           sh_range_size(sh_range_overlap(bytes, sh_watched_range(SH_WATCHED_BUFFERS)));
}

void sh_local_open_stream(struct sh_agent *agent, struct sh_range bytes, bool writes,
                          const void *caller)
{
    size_t index = sh_stream_index(caller);
    struct sh_stream *stream = &agent->streams[index];
    if (stream->caller == caller && (stream->note & 1) == writes &&
        stream->start == bytes.end) { /* a loop that runs backwards */
        stream->start = bytes.start;
        return;
    }
    if (!is_of_interest(bytes))
        return;
    if (stream->caller)
        close_stream(agent, stream);
    else
        agent->open_streams[agent->open_count++] = (uint16_t)index;
    uintptr_t site = sh_site_number(NULL, sh_stack_from(caller));
    *stream = (struct sh_stream){caller, bytes.start, bytes.end, site << 1 | writes};
}

void sh_local_close_streams(struct sh_agent *agent)
{
    for (size_t i = 0; i < agent->open_count; i++)
        close_stream(agent, &agent->streams[agent->open_streams[i]]);
    agent->open_count = 0;
}
