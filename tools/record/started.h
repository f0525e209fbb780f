/* The non-blocking collectives that this PE has started, and no wait or test has completed. */
#ifndef SH_TOOLS_RECORD_STARTED_H
#define SH_TOOLS_RECORD_STARTED_H

#include "base/range.h"
#include "tools/record/handles.h"

struct sh_started {
    shmemx_req_h handle;
    struct sh_call call; /* that started it */
    struct sh_details details;
    const struct sh_handle *team; /* a later team's, if its id is no longer `team_id` */
    uint64_t team_id;
    uint64_t turn;   /* among all the team's collectives, from 1 */
    uint32_t number; /* among its non-blocking ones */
    struct sh_range dest, source;
    uint64_t checksum; /* the checker's own */

    struct sh_started *older, *newer;
};

/* The addresses that a start's collective writes, or reads, on this PE. */
struct sh_range sh_started_dest(const struct sh_call *call, const struct sh_handle *team);
struct sh_range sh_started_source(const struct sh_call *call, const struct sh_handle *team);

/* After the start has returned. */
struct sh_started *sh_started_add(const struct sh_call *call, const struct sh_handle *team,
                                  uint64_t turn);
/* NULL if there is none. The record lasts until the handle is removed. */
struct sh_started *sh_started_find(shmemx_req_h handle);
void sh_started_remove(shmemx_req_h handle);
void sh_started_clear(void);

/* Whether the request's team is live. If not, the request has finished. */
bool sh_started_has_team(const struct sh_started *started);

/* Among the `most` newest, finds one that writes to `memory`, or with `or_reads` reads it, and
 * copies out its call, less the details. */
bool sh_started_find_user(struct sh_range memory, bool or_reads, size_t most, struct sh_call *user);

#endif
