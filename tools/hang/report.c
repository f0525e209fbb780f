#include "tools/hang/report.h"

#include "tools/record/array.h"
#include "tools/record/handles.h"

#include <stdio.h>

/* The threads of the job that are in one place. */
struct place {
    const struct sh_thread_status *thread; /* the first of them */
    const char *text;
    bool *pes;
};

struct places {
    struct place *list;
    size_t count, capacity;
};

static const struct sh_thread_status silent = {
    .where = {"no answer; it is stopped, or has not finished starting"}};
static const struct sh_thread_status left_out = {.where = {"more threads than are shown"}};

/* "PE 3", or "PEs 1-7, 9". */
static void print_pes(FILE *line, const bool *chosen, int npes)
{
    int count = 0;
    for (int pe = 0; pe < npes; pe++)
        count += chosen[pe];
    const char *separator = count == 1 ? "PE " : "PEs ";
    for (int pe = 0; pe < npes; pe++) {
        if (!chosen[pe])
            continue;
        int first = pe;
        while (pe + 1 < npes && chosen[pe + 1])
            pe++;
        fprintf(line, "%s%d", separator, first);
        if (pe > first)
            fprintf(line, "-%d", pe);
        separator = ", ";
    }
}

/* A member is missing if it has yet to enter the collective, or has entered another instead. */
static bool is_missing(const struct sh_thread_status *waiter, const struct sh_status *status,
                       int pe)
{
    for (unsigned i = 0; i < status->thread_count; i++) {
        const struct sh_thread_status *thread = &status->threads[i];
        if (thread->group == waiter->group && thread->turn == waiter->turn)
            return thread->operation != waiter->operation;
    }
    for (unsigned i = 0; i < status->group_count; i++) {
        if (status->groups[i].id == waiter->group)
            return status->groups[i].turns < waiter->turn;
    }
    struct sh_pe_set members = {waiter->start, waiter->stride, waiter->size, NULL};
    return status->thread_count && !status->groups_left_out && sh_rank_in(&members, pe) >= 0;
}

static void print_missing(FILE *line, const struct sh_thread_status *waiter,
                          const struct sh_status *statuses, int npes)
{
    bool *missing = sh_alloc((size_t)npes, sizeof *missing), any = false;
    for (int pe = 0; pe < npes; pe++) {
        missing[pe] = is_missing(waiter, &statuses[pe], pe);
        any |= missing[pe];
    }
    if (any) {
        fputs("; missing: ", line);
        print_pes(line, missing, npes);
    }
    free(missing);
}

/* With every member in the collective, the fault must be in its arguments. */
static bool is_attended_by_all(const struct sh_thread_status *waiter,
                               const struct sh_status *statuses, int npes)
{
    for (int pe = 0; pe < npes; pe++) {
        if (!statuses[pe].thread_count || is_missing(waiter, &statuses[pe], pe))
            return false;
    }
    return true;
}

static void print_holder(FILE *line, uint64_t lock, const struct sh_status *statuses, int npes)
{
    for (int pe = 0; pe < npes; pe++) {
        for (unsigned i = 0; i < statuses[pe].lock_count; i++) {
            if (statuses[pe].locks[i].place == lock) {
                fprintf(line, ", held by PE %d since %.119s", pe, statuses[pe].locks[i].taken_at);
                return;
            }
        }
    }
    fputs(", which no PE is known to hold", line);
}

static void print_place(const struct place *place, const struct sh_status *statuses, int npes)
{
    char *text;
    size_t length;
    FILE *line = open_memstream(&text, &length);
    if (!line)
        return;
    print_pes(line, place->pes, npes);
    fprintf(line, ": %s", place->text);
    if (place->thread->group)
        print_missing(line, place->thread, statuses, npes);
    if (place->thread->lock)
        print_holder(line, place->thread->lock, statuses, npes);
    fclose(line);
    char lines[SH_MOST_LINES] = "";
    sh_lines_add(lines, NULL, place->thread->callers.text);
    sh_say_with_lines(lines, "  %s", text);
    free(text);
}

static bool is_same_place(struct place a, struct place b)
{
    return a.thread->group == b.thread->group && a.thread->turn == b.thread->turn &&
           a.thread->lock == b.thread->lock && strcmp(a.text, b.text) == 0 &&
           strcmp(a.thread->callers.text, b.thread->callers.text) == 0;
}

static void add(struct places *places, const struct sh_thread_status *thread, int pe,
                const struct sh_status *statuses, int npes)
{
    bool with_arguments = thread->group && is_attended_by_all(thread, statuses, npes);
    struct place place = {thread, with_arguments ? thread->call.text : thread->where.text, NULL};
    size_t i = 0;
    while (i < places->count && !is_same_place(places->list[i], place))
        i++;
    if (i == places->count) {
        places->list = sh_array_reserve(places->list, &places->capacity, ++places->count,
                                        sizeof *places->list);
        place.pes = sh_alloc((size_t)npes, sizeof *place.pes);
        places->list[i] = place;
    }
    places->list[i].pes[pe] = true;
}

void sh_report_print(const struct sh_status *statuses, int npes)
{
    struct places places = {0};
    for (int pe = 0; pe < npes; pe++) {
        const struct sh_status *status = &statuses[pe];
        for (unsigned i = 0; i < status->thread_count; i++)
            add(&places, &status->threads[i], pe, statuses, npes);
        if (!status->thread_count)
            add(&places, &silent, pe, statuses, npes);
        if (status->threads_left_out)
            add(&places, &left_out, pe, statuses, npes);
    }
    for (size_t i = 0; i < places.count; i++) {
        print_place(&places.list[i], statuses, npes);
        free(places.list[i].pes);
    }
    free(places.list);
}
