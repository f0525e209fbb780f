#include "tools/race/agents.h"

#include "base/range.h"
#include "tools/record/job.h"

#include <pthread.h>

_Thread_local struct sh_agent *sh_own_agent __attribute__((tls_model("initial-exec")));
_Atomic uint64_t sh_race_now;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sh_agent
    *idle; /* never freed, since instrumented code keeps their streams' address */
/* Threads that share a number pass for one. So the later has to know all that the earlier knew. */
static struct number {
    unsigned holders;
    struct sh_clock legacy;
} numbers[SH_RACE_THREADS];
static pthread_key_t ending_key;
static void (*ending_hook)(struct sh_agent *agent);

static void retire(void *record)
{
    struct sh_agent *agent = record;
    ending_hook(agent);
    sh_own_agent = NULL;
    pthread_mutex_lock(&lock);
    struct number *number = &numbers[agent->number];
    number->holders--;
    sh_clock_join(&number->legacy, agent->clock.entries, agent->clock.count);
    sh_clock_tidy(&number->legacy);
    agent->next_idle = idle;
    idle = agent;
    pthread_mutex_unlock(&lock);
}

void sh_agents_prepare(void (*at_end)(struct sh_agent *agent))
{
    ending_hook = at_end;
    if (pthread_key_create(&ending_key, retire) != 0)
        sh_die(NULL, "the tools need a thread-specific key, and none is left");
}

/* They take turns, so that a number rests for long. The first thread's is never given again. */
static uint8_t next_number(void)
{
    static bool has_first;
    static uint8_t last;
    if (!has_first) {
        has_first = true;
        return 0;
    }
    for (unsigned tries = 0; tries < SH_RACE_THREADS; tries++) {
        last = (uint8_t)(last % (SH_RACE_THREADS - 1) + 1);
        if (!numbers[last].holders)
            break;
    }
    return last;
}

struct sh_agent *sh_agents_adopt(void)
{
    pthread_mutex_lock(&lock);
    struct sh_agent *agent = idle ? idle : sh_alloc(1, sizeof *agent);
    idle = agent->next_idle;
    agent->number = next_number();
    struct number *number = &numbers[agent->number];
    number->holders++;
    agent->clock.count = 0;
    sh_clock_join(&agent->clock, number->legacy.entries, number->legacy.count);
    pthread_mutex_unlock(&lock);
    memset(agent->joined_marks, 0, sizeof agent->joined_marks);
    sh_agent_tick(agent, 0);
    agent->edition = agent->time;
    pthread_setspecific(ending_key, agent);
    return sh_own_agent = agent;
}

void sh_agent_tick(struct sh_agent *agent, uint64_t after)
{
    uint64_t now = atomic_load(&sh_race_now);
    while (!atomic_compare_exchange_weak(&sh_race_now, &now, sh_max(now, after) + 1)) {
    }
    agent->time = sh_max(now, after) + 1;
    agent->is_published = false;
    agent->plain_mark = 0;
}

void sh_agent_publish(struct sh_agent *agent)
{
    if (!agent->is_published)
        sh_clock_raise(&agent->clock,
                       (struct sh_subject){.pe = (unsigned)sh_tools.me, .thread = agent->number},
                       agent->time);
    agent->is_published = true;
}

static void note_change(struct sh_agent *agent, uint64_t order)
{
    sh_clock_tidy(&agent->clock);
    sh_agent_tick(agent, order);
    agent->edition = agent->time;
}

void sh_agent_learn(struct sh_agent *agent, const struct sh_entry *entries, size_t count,
                    uint64_t order)
{
    if (sh_clock_join(&agent->clock, entries, count))
        note_change(agent, order);
    else if (order >= atomic_load(&sh_race_now))
        sh_agent_tick(agent, order);
}

void sh_agent_finish(struct sh_agent *agent, struct sh_subject subject)
{
    struct sh_entry finished[SH_RACE_THREADS];
    size_t count = 0;
    sh_agent_publish(agent);
    subject.pe = (unsigned)sh_tools.me;
    for (size_t i = 0; i < agent->clock.count; i++) {
        struct sh_subject known = sh_subject_of(agent->clock.entries[i].key);
        subject.thread = known.thread;
        if (known.pe == subject.pe && known.kind == SH_KNOWS_THREAD)
            finished[count++] = (struct sh_entry){sh_key_of(subject), agent->clock.entries[i].time};
    }
    sh_clock_join(&agent->clock, finished, count);
    note_change(agent, 0);
}
