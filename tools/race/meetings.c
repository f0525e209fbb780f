#include "tools/race/meetings.h"

#include "tools/race/history.h"
#include "tools/race/inbox.h"
#include "tools/race/outbox.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"

static struct sh_clock knowledge_of(struct sh_agent *agent)
{
    struct sh_clock clock = {0};
    sh_agent_publish(agent);
    sh_clock_copy_without_fences(&clock, &agent->clock);
    return clock;
}

static int member_at(const struct sh_meeting *meeting, int rank)
{
    int size = meeting->members.size;
    return sh_pe_set_at(&meeting->members, (rank + size) % size);
}

static struct sh_greeting hear(const struct sh_meeting *meeting, int pe, struct sh_outcome *outcome)
{
    struct sh_greeting greeting;
    uint64_t order, tag = sh_hash_mix(meeting->tag, (uint64_t)pe);
    struct sh_wait wait = sh_wait_for(meeting->routine, pe);
    while (!sh_inbox_take_greeting(tag, &greeting, &order))
        sh_tools.runtime->pause(&wait);
    sh_history_read(pe, greeting.mark, &outcome->clock);
    outcome->order = sh_max(outcome->order, order);
    return greeting;
}

static void raise_now(uint64_t order)
{
    uint64_t now = atomic_load(&sh_race_now);
    while (now < order && !atomic_compare_exchange_weak(&sh_race_now, &now, order)) {
    }
}

/* By dissemination. After each round, `sum` covers twice as many members up to this one, and
 * `partial_sum` as many as the team's size leaves over when divided by that. */
struct sh_outcome sh_meet(struct sh_agent *agent, const struct sh_meeting *meeting, bool tells,
                          uint64_t count)
{
    struct sh_outcome outcome = {.order = atomic_load(&sh_race_now)};
    if (tells)
        outcome.clock = knowledge_of(agent);
    struct sh_greeting own = {.tag = sh_hash_mix(meeting->tag, (uint64_t)sh_tools.me),
                              .sum = count};
    int size = meeting->members.size, distance = 1;
    for (; distance < size; distance *= 2) {
        own.mark = sh_history_add(agent, &outcome.clock);
        sh_outbox_greet(member_at(meeting, meeting->rank + distance), own);
        struct sh_greeting other =
            hear(meeting, member_at(meeting, meeting->rank - distance), &outcome);
        raise_now(outcome.order); /* for the next greeting to pass on */
        if (size & distance)
            own.partial_sum = own.sum + other.partial_sum;
        own.sum += other.sum;
    }
    outcome.sum = distance == size ? own.sum : own.partial_sum;
    return outcome;
}

void sh_meeting_announce(struct sh_agent *agent, const struct sh_meeting *meeting)
{
    struct sh_clock clock = knowledge_of(agent);
    struct sh_greeting own = {.tag = sh_hash_mix(meeting->tag, (uint64_t)sh_tools.me),
                              .mark = sh_history_add(agent, &clock)};
    sh_clock_free(&clock);
    for (int rank = 0; rank < meeting->members.size; rank++)
        sh_outbox_greet(member_at(meeting, rank), own);
}

struct sh_outcome sh_meeting_hear(const struct sh_meeting *meeting, int rank)
{
    struct sh_outcome outcome = {.order = 0};
    for (int other = 0; other < meeting->members.size; other++)
        if (rank < 0 || other == rank)
            hear(meeting, member_at(meeting, other), &outcome);
    return outcome;
}
