#include "tools/record/query.h"

#include "base/machine.h"
#include "tools/record/area.h"
#include "tools/record/job.h"

#include <stdlib.h>
#include <time.h>

static const uint64_t ANSWER_WITHIN_NS = 5000000000;
static const struct timespec LOOK_EVERY = {.tv_nsec = 2000000};

/* What one other PE writes here. */
struct query_words {
    uint64_t question; /* a ticket, asking for this PE's status */
    uint64_t answer;   /* our ticket: that PE's status is ready */
};

/* In the area. */
static struct sh_status *published;
static struct query_words *from;

void sh_query_connect(void)
{
    published = sh_area_take(1, sizeof *published);
    from = sh_area_take((size_t)sh_tools.npes, sizeof *from);
}

bool sh_query_answer(void)
{
    bool asked = false;
    for (int pe = 0; pe < sh_tools.npes; pe++) {
        uint64_t *question = &from[pe].question;
        uint64_t ticket =
            sh_area_read(question) ? __atomic_exchange_n(question, 0, __ATOMIC_ACQ_REL) : 0;
        if (!ticket)
            continue;
        if (!asked) {
            /* In one go, since an earlier asker may still be reading. */
            struct sh_status *status = sh_alloc(1, sizeof *status);
            sh_status_fill(status);
            *published = *status;
            free(status);
        }
        asked = true;
        sh_tools.runtime->set(&from[sh_tools.me].answer, ticket, pe);
    }
    return asked;
}

static void fetch(struct sh_status *status, int pe)
{
    sh_tools.runtime->get(status, published, sizeof *status, pe);
    /* The PE may have been rewriting it for another asker. */
    for (unsigned i = 0; i < SH_STATUS_THREADS; i++) {
        struct sh_thread_status *thread = &status->threads[i];
        thread->where.text[sizeof thread->where.text - 1] = '\0';
        thread->callers.text[sizeof thread->callers.text - 1] = '\0';
        thread->call.text[sizeof thread->call.text - 1] = '\0';
    }
}

static bool answers(int pe, uint64_t ticket, uint64_t deadline_ns)
{
    while (sh_area_read(&from[pe].answer) < ticket) {
        if (sh_now_ns() > deadline_ns)
            return false;
        nanosleep(&LOOK_EVERY, NULL);
    }
    return true;
}

/* Only a PE that has answered is read, so a stopped one cannot hold up the asker. */
struct sh_status *sh_query_statuses(int first, int count)
{
    static _Atomic uint64_t tickets;
    uint64_t ticket = atomic_fetch_add(&tickets, 1) + 1;
    for (int pe = first; pe < first + count; pe++) {
        if (pe != sh_tools.me)
            sh_tools.runtime->set(&from[sh_tools.me].question, ticket, pe);
    }
    struct sh_status *statuses = sh_alloc((size_t)count, sizeof *statuses);
    uint64_t deadline_ns = sh_now_ns() + ANSWER_WITHIN_NS;
    for (int pe = first; pe < first + count; pe++) {
        if (pe == sh_tools.me)
            sh_status_fill(&statuses[pe - first]);
        else if (answers(pe, ticket, deadline_ns))
            fetch(&statuses[pe - first], pe);
    }
    return statuses;
}
