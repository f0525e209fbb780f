/* The program's threads, with what each knows. Only its own thread touches an agent. */
#ifndef SH_TOOLS_RACE_AGENTS_H
#define SH_TOOLS_RACE_AGENTS_H

#include "tools/race/deeds.h"
#include "tools/race/streams.h"

struct sh_agent {
    uint8_t number;
    uint64_t time;
    struct sh_clock clock;
    uint64_t edition; /* the time of the clock's last change, and so unique on the PE */
    /* Others may know `time`, so a new one is needed before anything that they must not know of. */
    bool is_published;

    uint64_t plain_mark;        /* of what was published at `time`, or 0; see releases.c */
    uint64_t joined_marks[256]; /* hashes of some that it has acquired */

    struct sh_stream streams[SH_STREAMS];
    uint16_t open_streams[SH_STREAMS];
    size_t open_count;

    struct sh_agent *next_idle;
};

extern SH_HIDDEN _Thread_local struct sh_agent *sh_own_agent
    __attribute__((tls_model("initial-exec")));

/* `at_end` is called on a thread that ends, while it still has its agent. */
void sh_agents_prepare(void (*at_end)(struct sh_agent *agent));
struct sh_agent *sh_agents_adopt(void);

SH_INLINE struct sh_agent *sh_agent_self(void)
{
    return SH_LIKELY(sh_own_agent) ? sh_own_agent : sh_agents_adopt();
}

/* The PE's Lamport time. */
extern SH_HIDDEN _Atomic uint64_t sh_race_now;

/* Gives the agent a time that is later than `after`, and than all that the PE has used. */
void sh_agent_tick(struct sh_agent *agent, uint64_t after);

/* The agent's next access. `deed` lacks the PE and the thread. */
SH_INLINE struct sh_access sh_agent_access(struct sh_agent *agent, struct sh_deed deed, int me)
{
    if (agent->is_published && sh_manners[deed.manner].finish == SH_AT_RETURN)
        sh_agent_tick(agent, 0);
    deed.pe = (uint16_t)me;
    deed.thread = agent->number;
    return (struct sh_access){deed, agent->time};
}

/* Enters the agent's own time into its clock, for others to learn. */
void sh_agent_publish(struct sh_agent *agent);

/* `order` is the Lamport time of whoever published the entries. */
void sh_agent_learn(struct sh_agent *agent, const struct sh_entry *entries, size_t count,
                    uint64_t order);

/* From now on it knows `subject` of every thread of this PE, as far as it knows that thread. */
void sh_agent_finish(struct sh_agent *agent, struct sh_subject subject);

#endif
