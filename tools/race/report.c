#include "tools/race/report.h"

#include "tools/race/sites.h"
#include "tools/record/blocks.h"
#include "tools/record/findings.h"
#include "tools/record/hash.h"
#include "tools/record/job.h"
#include "tools/record/symbols.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

static atomic_bool is_allocating;

static const char *remedy_for_atomics(const struct sh_deed *a, const struct sh_deed *b)
{
    if (a->type != b->type)
        return "atomics and waits exclude each other only within one type, so use the same type "
               "for both";
    if (a->is_of_shared_team != b->is_of_shared_team)
        return "atomics on contexts from SHMEM_TEAM_SHARED and SHMEM_TEAM_WORLD do not exclude "
               "each "
               "other, so use contexts of one of them";
    return "setting a signal is not atomic with adding to it, so use one operator, or put a "
           "barrier between them";
}

/* The PEs or threads are in step, but the first access is still under way. */
static const char *remedy_for_unfinished(const struct sh_deed *first, const struct sh_deed *second)
{
    if (sh_manners[first->manner].finish == SH_WHEN_LET_GO)
        return "the collective uses those bytes until it has finished on their PE, so wait for "
               "that";
    if (first->manner == SH_STORE)
        return "call shmem_fence or shmem_quiet after a store through shmem_ptr";
    if (!sh_manners[first->manner].obeys_fence)
        return "a non-blocking call is under way until shmem_quiet on its context, so call that "
               "between them";
    if (first->pe != second->pe)
        return "the PEs synchronise, but nothing completes the first: call shmem_quiet on its "
               "context "
               "after it, or shmem_fence if a flag follows to the same PE on that context";
    if (sh_manners[second->manner].obeys_fence && first->context == second->context)
        return "call shmem_fence on their context between them";
    return "call shmem_quiet on the context of the first between them";
}

static const char *remedy_for(const struct sh_race *race)
{
    const struct sh_deed *a = &race->earlier.deed, *b = &race->later.deed;
    const struct sh_manner_rules *first = &sh_manners[a->manner], *second = &sh_manners[b->manner];
    if (first->is_atomic && second->is_atomic)
        return remedy_for_atomics(a, b);
    if (race->is_issued_in_order)
        return remedy_for_unfinished(a, b);
    if (a->pe == b->pe)
        return "synchronise the two threads, after a shmem_quiet if the first is a put or is "
               "non-blocking";
    if (first->is_collective || second->is_collective)
        return "a collective may write its dest and pSync on any member as soon as one has called "
               "it, "
               "and until that member returns, so put a barrier between them";
    if (first->is_atomic || second->is_atomic)
        return "use atomics for both, or put a barrier between them";
    return "put a barrier between them, or a flag with shmem_fence before it; to update a value, "
           "use "
           "an atomic or a lock";
}

struct side {
    struct sh_text text, callers;
    uint64_t identity;
};

static struct side describe(const struct sh_deed *deed, bool names_thread)
{
    struct sh_site site = sh_site_of(deed->pe, deed->site);
    struct side side = {.callers = sh_stack_text(&site.stack)};
    struct sh_text place = site.stack.frames[0] ? sh_site_text(site.stack.frames[0])
                                                : (struct sh_text){"an unknown place"};
    bool writes = sh_manners[deed->manner].writes;
    if (*site.routine)
        sh_text_add(&side.text, "%s (%s)", site.routine, writes ? "writes" : "reads");
    else
        sh_text_add(&side.text, "a %s",
                    sh_manners[deed->manner].is_plain ? writes ? "store" : "load" : "call");
    side.identity = sh_hash_mix(sh_hash_text(side.text.text),
                                sh_hash_text(*side.callers.text ? side.callers.text : place.text));
    sh_text_add(&side.text, " by PE %d", deed->pe);
    if (names_thread)
        sh_text_add(&side.text, ", thread %d,", deed->thread);
    sh_text_add(&side.text, " at %s", place.text);
    return side;
}

void sh_report_set_allocating(bool is_on)
{
    is_allocating = is_on;
}

static bool find_block(uintptr_t address, struct sh_block *block)
{
    struct sh_place place;
    bool is_in_heap =
        sh_tools.runtime->locate((void *)address, 1, &place) && place.segment == SH_SEGMENT_HEAP;
    while (is_in_heap && is_allocating && !sh_blocks_find(address, block))
        sched_yield();
    return sh_blocks_find(address, block);
}

static void report(const struct sh_race *race)
{
    const struct sh_deed *a = &race->earlier.deed, *b = &race->later.deed;
    bool names_threads = a->thread || b->thread;
    struct side first = describe(a, names_threads), second = describe(b, names_threads);
    char text[1300], lines[SH_MOST_LINES] = "";
    sh_lines_add(lines, "the first is", first.callers.text);
    sh_lines_add(lines, "the second is", second.callers.text);

    struct sh_text object = {""};
    struct sh_block block;
    if (find_block(race->address, &block)) {
        sh_text_add(&object, "byte %" PRIuPTR " of the block from %s", race->address - block.start,
                    sh_site_text(block.allocation->frames[0]).text);
        sh_lines_add(lines, "the block was allocated", sh_stack_text(block.allocation).text);
    } else {
        sh_text_add(&object, "%s%s",
                    sh_tools_place((void *)race->address) ? "" : "the private buffer at ",
                    sh_address_text((void *)race->address).text);
    }
    snprintf(text, sizeof text, "race on %.200s: %.350s and %.350s are not ordered; %s",
             object.text, first.text.text, second.text.text, remedy_for(race));
    sh_report_finding((struct sh_finding){first.identity + second.identity, false, text, lines});
}

void sh_report_races(const struct sh_races *races)
{
    if (SH_LIKELY(!races->count))
        return;
    void *loop = sh_tools.runtime->hold_iterations();
    for (size_t i = 0; i < races->count; i++)
        report(&races->list[i]);
    sh_tools.runtime->release_iterations(loop);
}
