/* A buffer whose call any thread has completed is free for all, since it may reach another thread
 * through malloc, where the detector sees no synchronisation. */
#include "tools/race/buffers.h"

#include "tools/race/report.h"
#include "tools/race/watched.h"
#include "tools/record/job.h"

#include <pthread.h>

enum { IDLE_SHADOW = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sh_shadow *shadow;
static struct sh_clock completed;
static struct sh_clock awaited; /* the quiets that would complete all calls */
static size_t held_by_collectives;

void sh_buffers_open(void)
{
    shadow = sh_shadow_create();
}

void sh_buffers_close(void)
{
    sh_shadow_destroy(shadow);
    awaited.count = held_by_collectives = 0;
}

void sh_buffers_visit(const struct sh_agent *agent, const struct sh_access *access,
                      struct sh_range bytes)
{
    const struct sh_deed *deed = &access->deed;
    enum sh_finish finish = sh_manners[deed->manner].finish;
    if (finish == SH_AT_RETURN)
        bytes = sh_range_overlap(bytes, sh_watched_range(SH_WATCHED_BUFFERS));
    if (!sh_range_size(bytes))
        return;
    struct sh_visit visit = {*access, finish == SH_AT_RETURN ? SH_CHECK : SH_CHECK_AND_REMEMBER,
                             .clock = &agent->clock, .second_clock = &completed};
    struct sh_races races;
    races.count = 0;
    pthread_mutex_lock(&lock);
    if (finish == SH_WHEN_LET_GO)
        held_by_collectives++;
    else if (finish != SH_AT_RETURN)
        sh_clock_raise(
            &awaited,
            (struct sh_subject){deed->pe, deed->thread, deed->context, .kind = SH_KNOWS_QUIET},
            access->time);
    if (finish != SH_AT_RETURN)
        sh_watch_also(SH_WATCHED_BUFFERS, bytes);
    sh_shadow_visit(shadow, &visit, bytes, &races);
    pthread_mutex_unlock(&lock);
    sh_report_races(&races);
}

static void rest_if_idle(void)
{
    if (awaited.count || held_by_collectives)
        return;
    sh_watch_none(SH_WATCHED_BUFFERS);
    if (sh_shadow_bytes(shadow) > IDLE_SHADOW) {
        sh_shadow_destroy(shadow);
        shadow = sh_shadow_create();
    }
}

void sh_buffers_let_go(struct sh_range bytes, uint64_t time)
{
    struct sh_visit visit = {.access.time = time, .action = SH_LET_GO};
    pthread_mutex_lock(&lock);
    sh_shadow_visit(shadow, &visit, bytes, NULL);
    held_by_collectives--;
    rest_if_idle();
    pthread_mutex_unlock(&lock);
}

void sh_buffers_note_quiet(const struct sh_agent *agent)
{
    if (!sh_range_size(sh_watched_range(SH_WATCHED_BUFFERS)))
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < agent->clock.count; i++) {
        struct sh_subject subject = sh_subject_of(agent->clock.entries[i].key);
        if ((int)subject.pe == sh_tools.me &&
            (subject.kind == SH_KNOWS_QUIET || subject.kind == SH_KNOWS_COMPLETED))
            sh_clock_join(&completed, &agent->clock.entries[i], 1);
    }
    sh_clock_tidy(&completed);
    size_t kept = 0;
    for (size_t i = 0; i < awaited.count; i++)
        if (sh_clock_time(&completed, sh_subject_of(awaited.entries[i].key)) <
            awaited.entries[i].time)
            awaited.entries[kept++] = awaited.entries[i];
    awaited.count = kept;
    rest_if_idle();
    pthread_mutex_unlock(&lock);
}
