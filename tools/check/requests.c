/* A start must not wait, so the members compare their calls in a step of its own, which the runtime
 * takes in the background just before the collective. A wrong call then does no damage. */
#include "tools/check/requests.h"

#include "tools/check/checksum.h"
#include "tools/check/collectives.h"
#include "tools/check/misuse.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_REQUESTS = 1024 }; /* with each new one, which bounds a start's time */

/* One member's call. Claims compare as bytes, up to the PE. */
struct claim {
    char routine[48];
    uint64_t count;
    int root;
    int pe;
};

/* All members agree if these two do. */
struct extremes {
    struct claim lowest, highest;
};

struct comparison {
    struct extremes extremes; /* first: the step's value */
    struct claim own;
    struct sh_call call;
    struct sh_details details;
    struct sh_handle *team;
};

static void find_extremes(void *out, const void *left, const void *right, size_t bytes)
{
    struct extremes a = *(const struct extremes *)left;
    const struct extremes *b = right;
    if (memcmp(&b->lowest, &a.lowest, offsetof(struct claim, pe)) < 0)
        a.lowest = b->lowest;
    if (memcmp(&b->highest, &a.highest, offsetof(struct claim, pe)) > 0)
        a.highest = b->highest;
    memcpy(out, &a, bytes);
}

static void compare_with(const struct comparison *comparison, const struct claim *other)
{
    const struct sh_call *call = &comparison->call;
    const struct claim *own = &comparison->own;
    if (strcmp(other->routine, own->routine) != 0)
        sh_misuse(call,
                  "PEs disagree on which collective to call, as PE %d calls %s; all must make the "
                  "same call",
                  other->pe, other->routine);
    if (other->count != own->count)
        sh_misuse(call,
                  "PEs disagree on the count, as PE %d passes %zu; all must make the same call",
                  other->pe, (size_t)other->count);
    if (other->root != own->root)
        sh_misuse(call, "PEs disagree on the root, as PE %d passes %d; all must make the same call",
                  other->pe, other->root);
}

static void conclude(void *value)
{
    struct comparison *comparison = value;
    compare_with(comparison, &comparison->extremes.lowest);
    compare_with(comparison, &comparison->extremes.highest);
    comparison->team->agreed_requests++;
    free(comparison);
}

static void start_comparison(const struct sh_call *call, struct sh_handle *team)
{
    struct claim own = {
        .count = call->count, .root = call->count ? call->pe : 0, .pe = sh_tools.me};
    snprintf(own.routine, sizeof own.routine, "%s", call->routine->name);
    struct comparison *comparison = sh_alloc(1, sizeof *comparison);
    *comparison = (struct comparison){{own, own}, own, *call, *call->details, team};
    comparison->call.details = &comparison->details;
    sh_tools.runtime->start_step(call->routine->name, call->details->team, comparison,
                                 sizeof comparison->extremes, find_extremes, conclude);
}

static void check_unused(const struct sh_call *call, const char *what, struct sh_range memory,
                         bool is_written, size_t most)
{
    struct sh_call user;
    if (sh_started_find_user(memory, is_written, most, &user))
        sh_lapse(call, NULL, "%s is in use by %s at %s; complete that request first", what,
                 user.routine->name, sh_site_text(user.caller).text);
}

void sh_check_start(const struct sh_call *call, struct sh_handle *team)
{
    sh_check_collective_buffers(call, team);
    check_unused(call, "dest", sh_started_dest(call, team), true, COMPARED_REQUESTS);
    check_unused(call, "source", sh_started_source(call, team), false, COMPARED_REQUESTS);
    start_comparison(call, team);
}

static size_t unchanging_bytes(const struct sh_started *started)
{
    return started->call.dest == started->call.source ? 0 : sh_range_size(started->source);
}

void sh_check_note_source(struct sh_started *started)
{
    started->checksum = sh_checksum(started->call.source, unchanging_bytes(started));
}

static bool is_agreed(const struct sh_started *started)
{
    return !sh_started_has_team(started) ||
           (int32_t)(started->team->agreed_requests - started->number) >= 0;
}

/* A member that made a blocking call instead takes no step, but has sent its signature. */
void sh_check_pending_request(const struct sh_call *call)
{
    const struct sh_started *started = sh_started_find(call->details->request);
    struct sh_wait wait = sh_wait_for(call->routine->name, SH_WAIT_UNWATCHED);
    while (started && !is_agreed(started)) {
        sh_check_none_blocks_instead(&started->call, started->team, started->number);
        if (call->routine->kind == SH_CALL_TEST_REQUEST)
            return;
        sched_yield(); /* the step's thread may share this core */
        sh_tools.runtime->pause(&wait);
    }
}

void sh_check_completed_request(const struct sh_call *call)
{
    const struct sh_started *started = sh_started_find(call->details->request);
    if (!started || !unchanging_bytes(started))
        return;
    const char *fate = sh_source_fate(started->call.source, unchanging_bytes(started),
                                      started->checksum, &(struct sh_checked_range){0});
    if (fate)
        sh_lapse(&started->call, NULL,
                 "the source %s before the request was completed by %s at %s; complete it "
                 "before reusing the source",
                 fate, call->routine->name, sh_site_text(call->caller).text);
}

void sh_check_block_has_no_request(const struct sh_call *call, const struct sh_block *block)
{
    check_unused(call, "the block", (struct sh_range){block->start, block->start + block->bytes},
                 true, SIZE_MAX);
}
