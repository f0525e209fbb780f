/* A look has three parts. It examines the fronts, where a program that fills an object in order
 * must be; it samples a share of the other chunks, in turn; and it makes huge what it has found.
 * Each PE looks only at its own memory. The kernel then takes the small pages, and their page
 * tables, out of every neighbour's mapping, and a neighbour's next touch maps the huge page. */
#include "memheap/survey.h"

#include "base/machine.h"
#include "memheap/backing.h"
#include "memheap/density.h"
#include "memheap/regions.h"

#include <time.h>

#define CHUNK SH_HUGE_PAGE

enum {
    SHORTEST_PAUSE_NS = 250000,
    BRISK_PAUSE_NS = 16000000, /* up to this, what a look finds is still going on */
    FOLLOWING_NS = 12000000,
    WORK_NS = 4000000,

    /* A probe asks about one page, in under a microsecond. */
    NS_PER_PROBE = 32000,
    MOST_PROBES = 256,
    PROBES_PER_COUNT = 8,
    PAUSE_PER_FRUITLESS_TIME = 16,

    /* Filling small pages and then copying them costs several times as much as filling a huge one.
     * So chunks are made huge ahead of a run of dense ones that is growing. They are guesses until
     * the run comes out beyond them, and a PE may have only so many guesses at a time. */
    MOST_RUNS = 16,
    PROVEN_PER_GUESS = 4,
    MOST_AHEAD = 64,

    /* Each may have cost the kernel a long search. */
    MOST_REFUSALS = 4
};

static size_t free_guesses; /* allowed beyond those that proven chunks earn */
static atomic_bool sleeps_long;
atomic_bool sh_survey_is_behind;

/* The looking thread's. */
static uint64_t pause_ns, last_look_ns, last_guess_ns;

struct look {
    uint64_t deadline_ns;
    bool is_brisk;
    long probes_left;
    bool is_following, made_huge, has_work_left;
    int refusals;
    size_t run_count;
    struct run {
        struct sh_region *region;
        size_t front; /* the chunk after it */
    } runs[MOST_RUNS];
};

void sh_survey_allow_guesses(size_t bytes)
{
    sh_density_lock();
    free_guesses = bytes / CHUNK;
    sh_density_unlock();
}

/* Sequentially consistent, as in sh_survey_look: one of the two sees the other's store. */
bool sh_survey_take_alarm(void)
{
    return atomic_load(&sh_regions_have_news) && atomic_load(&sleeps_long) &&
           atomic_exchange(&sleeps_long, false);
}

static bool has_page(const struct sh_region *region, size_t index, size_t within)
{
    size_t offset = sh_region_offsets(region, index).start + within;
    return sh_backing_resident(region->segment, (struct sh_range){offset, offset + 1}) > 0;
}

static bool is_mostly_touched(const struct sh_region *region, size_t index)
{
    return sh_backing_resident(region->segment, sh_region_offsets(region, index)) > CHUNK / 2;
}

static bool must_end(struct look *look)
{
    look->has_work_left |= sh_regions_are_wanted() || sh_now_ns() > look->deadline_ns;
    return look->has_work_left;
}

static size_t guesses_left(void)
{
    size_t guesses = 0, proven = 0;
    for (const struct sh_region *region = sh_regions; region < sh_regions + SH_SEGMENT_COUNT;
         region++) {
        for (size_t i = 0; i < region->count; i++) {
            guesses += region->chunks[i].is_guess;
            proven += sh_counts_as_dense(&region->chunks[i]) && !region->chunks[i].is_guess;
        }
    }
    size_t allowed = free_guesses + proven / PROVEN_PER_GUESS;
    return allowed - sh_min(guesses, allowed);
}

/* Leaves out the object's last whole chunk, which is to prove the guesses right. */
static void guess_ahead(const struct run *run, size_t count)
{
    struct sh_watched *chunks = run->region->chunks;
    size_t end = sh_min(run->front + count, run->region->count - 1);
    for (size_t i = run->front;
         i < end && chunks[i].state == SH_SPARSE && chunks[i].continues && chunks[i + 1].continues;
         i++) {
        chunks[i].state = SH_AHEAD;
        chunks[i].is_guess = true;
    }
}

static void guess_ahead_of_runs(const struct look *look)
{
    if (!look->run_count || !sh_chunks_turn_huge_alone())
        return;
    size_t each = sh_min(guesses_left() / look->run_count, MOST_AHEAD);
    for (size_t i = 0; i < look->run_count; i++)
        guess_ahead(&look->runs[i], each);
}

/* The kernel does not say how much of a huge page is used, but a fill shows, unless it is of zeros.
 * The places have no common stride, or a mark at the head of each MiB would pass for a fill. */
static bool is_filled(const struct sh_region *region, size_t index)
{
    static const size_t places[] = {CHUNK / 2, CHUNK / 3, CHUNK / 5, CHUNK / 7};
    size_t start = sh_region_offsets(region, index).start;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!sh_backing_is_written(region->segment, start + places[i]))
            return false;
    }
    return true;
}

/* The chunk at `reached` is dense. Another run may have begun there, so if its fill shows, the
 * guesses before it must show one too. */
static void prove_guesses(struct sh_region *region, size_t reached)
{
    struct sh_watched *chunks = region->chunks;
    chunks[reached].is_guess = false;
    if (!chunks[reached].continues || !chunks[reached - 1].is_guess)
        return;
    bool fill_shows = is_filled(region, reached);
    for (size_t i = reached - 1; chunks[i].is_guess; i--)
        chunks[i].is_guess = fill_shows && !is_filled(region, i);
}

/* The run that has just reached `front` may go on, beyond the guesses that it already has. */
static void note_run(struct sh_region *region, size_t front, struct look *look)
{
    const struct sh_watched *chunks = region->chunks;
    while (front < region->count && chunks[front].is_guess)
        front++;
    bool is_long = chunks[front - 1].continues && sh_counts_as_dense(&chunks[front - 2]);
    bool may_grow =
        front < region->count && chunks[front].state == SH_SPARSE && chunks[front].continues;
    if (look->is_brisk && is_long && may_grow && look->run_count < MOST_RUNS)
        look->runs[look->run_count++] = (struct run){region, front};
}

/* `first` is a run's oldest guess. */
static void check_guesses(struct sh_region *region, size_t first, struct look *look)
{
    struct sh_watched *chunks = region->chunks;
    size_t end = first;
    while (chunks[end].is_guess && chunks[end].state == SH_HUGE && is_filled(region, end))
        chunks[end++].is_guess = false;
    if (end > first)
        note_run(region, end, look);
}

/* Marks the dense chunks from `first` on, and returns whether there were any. */
static bool follow(struct sh_region *region, size_t first, struct look *look)
{
    size_t end = first;
    while (end < region->count && region->chunks[end].state == SH_SPARSE && !must_end(look) &&
           is_mostly_touched(region, end))
        region->chunks[end++].state = SH_DENSE;
    if (end == first)
        return false;
    prove_guesses(region, first);
    note_run(region, end, look);
    return true;
}

static void examine_fronts(struct sh_region *region, struct look *look)
{
    const struct sh_watched *chunks = region->chunks;
    for (size_t i = 0, fronts = 0; i < region->count && fronts < MOST_PROBES; i++) {
        if (chunks[i].is_guess && !chunks[i - 1].is_guess)
            check_guesses(region, i, look);
        if (chunks[i].state != SH_SPARSE ||
            !(chunks[i].opens || (chunks[i].continues && sh_counts_as_dense(&chunks[i - 1]))))
            continue;
        fronts++;
        if (has_page(region, i, CHUNK / 2) && !follow(region, i, look))
            fronts += PROBES_PER_COUNT;
    }
}

/* A dense chunk has the sampled page more often than not, and most sparse ones cost one probe. */
static void sample(struct sh_region *region, struct look *look)
{
    enum { ODD_STEP = 317 }; /* of 512 pages, near the golden section: every page, evenly spread */
    for (size_t seen = 0; seen < region->count && look->probes_left > 0; seen++) {
        if (region->cursor >= region->count) {
            region->cursor = 0;
            region->sampled_page += ODD_STEP;
        }
        size_t i = region->cursor++;
        if (region->chunks[i].state != SH_SPARSE)
            continue;
        look->probes_left--;
        if (has_page(region, i, region->sampled_page * sh_page_size() % CHUNK) &&
            !follow(region, i, look))
            look->probes_left -= PROBES_PER_COUNT;
    }
}

static void make_region_huge(struct sh_region *region, enum sh_density state, struct look *look)
{
    for (size_t i = 0; i < region->count && look->refusals < MOST_REFUSALS; i++) {
        if (region->chunks[i].state != state)
            continue;
        if (must_end(look))
            return;
        if (state == SH_AHEAD && is_mostly_touched(region, i)) {
            /* Overtaken. Copying is as slow as filling, so it would never catch up. */
            region->chunks[i].state = SH_DENSE;
            prove_guesses(region, i);
            continue;
        }
        if (sh_region_make_huge(region, i))
            look->made_huge = true;
        else
            look->refusals++;
    }
}

static void make_all_huge(enum sh_density state, struct look *look)
{
    for (struct sh_region *region = sh_regions; region < sh_regions + SH_SEGMENT_COUNT; region++)
        make_region_huge(region, state, look);
}

static void search(long probes, struct look *look)
{
    for (struct sh_region *region = sh_regions; region < sh_regions + SH_SEGMENT_COUNT; region++) {
        look->probes_left = probes;
        examine_fronts(region, look);
        sample(region, look);
    }
}

static uint64_t cpu_time_ns(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t next_pause(const struct look *look, uint64_t spent_ns, uint64_t longest_ns)
{
    if (look->has_work_left && (look->made_huge || !look->refusals))
        return sh_regions_are_wanted() ? SHORTEST_PAUSE_NS : 0;
    if (look->made_huge || look->is_following)
        return SHORTEST_PAUSE_NS;
    uint64_t longer_ns = sh_max(pause_ns + pause_ns / 2, SHORTEST_PAUSE_NS);
    return sh_min(longest_ns, sh_max(longer_ns, spent_ns * PAUSE_PER_FRUITLESS_TIME));
}

uint64_t sh_survey_look(uint64_t longest_pause_ns)
{
    if (atomic_exchange(&sh_regions_have_news, false)) {
        atomic_store(&sleeps_long, false);
        pause_ns = SHORTEST_PAUSE_NS;
    } else if (!last_look_ns) {
        pause_ns = longest_pause_ns;
    }
    /* The holder may be copying for seconds, and this thread has other duties. */
    if (!sh_density_try_lock())
        return WORK_NS;
    uint64_t start_ns = sh_now_ns(), start_cpu_ns = cpu_time_ns();
    long probes = (long)sh_min((start_ns - last_look_ns) / NS_PER_PROBE, MOST_PROBES);
    struct look look = {.deadline_ns = start_ns + WORK_NS, .is_brisk = pause_ns <= BRISK_PAUSE_NS};
    search(probes, &look);
    guess_ahead_of_runs(&look);
    make_all_huge(SH_AHEAD, &look);
    if (look.made_huge)
        last_guess_ns = sh_now_ns();
    /* Until a run has stopped, the time is better spent ahead of it than behind. */
    look.is_following = sh_now_ns() - last_guess_ns < FOLLOWING_NS;
    if (!look.is_following)
        make_all_huge(SH_DENSE, &look);
    atomic_store_explicit(&sh_survey_is_behind, look.made_huge || look.is_following,
                          memory_order_relaxed);
    last_look_ns = sh_now_ns();
    sh_density_unlock();

    pause_ns = next_pause(&look, cpu_time_ns() - start_cpu_ns, longest_pause_ns);
    atomic_store(&sleeps_long, pause_ns > (uint64_t)4 * SHORTEST_PAUSE_NS);
    return atomic_load(&sh_regions_have_news) ? SHORTEST_PAUSE_NS : pause_ns;
}

void sh_survey_finish(void)
{
    struct look look = {.deadline_ns = UINT64_MAX};
    sh_density_lock();
    search(MOST_PROBES, &look);
    make_all_huge(SH_AHEAD, &look);
    make_all_huge(SH_DENSE, &look);
    atomic_store_explicit(&sh_survey_is_behind, false, memory_order_relaxed);
    sh_density_unlock();
}
