#include "memheap/neighbours.h"

#include "memheap/handover.h"
#include "memheap/reserve.h"

#include <stdlib.h>

struct attachment {
    struct sh_shm shm;
    size_t index;
    struct attachment *earlier;
};

/* The room for one segment of one neighbour. */
struct window {
    char *start; /* of the segment; NULL if that is not mapped */
    struct attachment *latest;
};

/* One segment of all neighbours. Their windows lie side by side in one reservation, which one call
 * makes and one call removes, mappings and all. */
static struct row {
    char *base;
    size_t window_size;
    size_t window_count;    /* fewer than the neighbours if address space is short */
    struct window *windows; /* from the next PE of the node on */
    bool is_offered;        /* neighbours may have mapped this PE's segment */
} rows[SH_SEGMENT_COUNT];

static const char *const segment_names[SH_SEGMENT_COUNT] = {
    [SH_SEGMENT_HEAP] = "heap",
    [SH_SEGMENT_GLOBALS] = "globals",
    [SH_SEGMENT_CONTROL] = "control segment",
    [SH_SEGMENT_MORE_GLOBALS] = "large globals",
};

static const struct sh_job *job;

static int pe_in_window(size_t window)
{
    return job->node_pes[(job->node_rank + 1 + (int)window) % job->node_size];
}

static size_t window_of(int node_rank)
{
    return (size_t)((node_rank + job->node_size - job->node_rank - 1) % job->node_size);
}

/* Windows that may hold huge pages are aligned for them: a heap's by its size, and that of globals
 * with room for their lead. The others lie close, and share page tables. */
static size_t window_size(enum sh_segment segment, size_t capacity)
{
    bool is_global = segment == SH_SEGMENT_GLOBALS || segment == SH_SEGMENT_MORE_GLOBALS;
    if (segment == SH_SEGMENT_HEAP && capacity > sh_transparent_page_size())
        return sh_round_up(capacity, sh_transparent_page_size());
    if (!is_global || capacity < SH_HUGE_PAGE)
        return capacity;
    return sh_round_up(capacity, SH_HUGE_PAGE) + SH_HUGE_PAGE;
}

static void open_row(enum sh_segment segment, size_t capacity)
{
    struct row *row = &rows[segment];
    *row = (struct row){.window_size = window_size(segment, capacity)};
    size_t neighbours = (size_t)job->node_size - 1;
    size_t count = sh_min(neighbours, SIZE_MAX / 2 / row->window_size);
    while (count && !(row->base = sh_reserve(count * row->window_size)))
        count -= sh_max(count / 8, 1);
    if (count < neighbours)
        sh_debug("cannot map the %s of %zu neighbours: no %s of address space for each; raise "
                 "ulimit -v; using the network instead",
                 segment_names[segment], neighbours - count, sh_size_text(row->window_size).text);
    row->window_count = count;
    row->windows = sh_alloc(count, sizeof *row->windows);
}

static void detach_from(struct window *window, size_t index, void (*detach)(struct sh_shm *shm))
{
    while (window->latest && window->latest->index >= index) {
        struct attachment *attachment = window->latest;
        window->latest = attachment->earlier;
        detach(&attachment->shm);
        free(attachment);
    }
}

/* One extent of all neighbours. */
struct mapping {
    enum sh_segment segment;
    size_t index;
    struct sh_error *first_failure; /* NULL to leave a neighbour that fails to the network */
    bool has_failed;
};

/* The first extent's lead places the segment in its window. */
static bool attach(const struct mapping *mapping, size_t position, struct sh_delivery delivery)
{
    const struct row *row = &rows[mapping->segment];
    const struct sh_offer *offer = delivery.offer;
    struct window *window = &row->windows[position];
    if (!offer->key.size)
        return sh_fail(delivery.error, "it keeps them private");
    struct sh_extent extent = sh_extent_at(mapping->segment, mapping->index);
    char *base = row->base + position * row->window_size;
    size_t lead = mapping->index ? (size_t)(window->start - base) : offer->lead;
    size_t offset = lead + extent.offset - offer->lead;
    if (offer->size != extent.size || offset > row->window_size ||
        offer->key.size > row->window_size - offset)
        return sh_fail(delivery.error, "its size differs");
    struct sh_shm shm;
    if (!sh_shm_attach(&shm, &offer->key, delivery.fd, base + offset, delivery.error))
        return false;
    struct attachment *attachment = sh_alloc(1, sizeof *attachment);
    *attachment = (struct attachment){shm, mapping->index, window->latest};
    *window = (struct window){base + lead, attachment};
    return true;
}

static void take(void *context, struct sh_delivery delivery)
{
    struct mapping *mapping = context;
    const struct row *row = &rows[mapping->segment];
    size_t position = window_of(delivery.node_rank);
    if (mapping->has_failed || position >= row->window_count ||
        (mapping->index && !row->windows[position].start) ||
        (delivery.offer && attach(mapping, position, delivery)))
        return;
    sh_fail(delivery.error, "cannot map the %s of PE %d: %s", segment_names[mapping->segment],
            pe_in_window(position), delivery.error->text);
    if (mapping->first_failure) {
        *mapping->first_failure = *delivery.error;
        mapping->has_failed = true;
        return;
    }
    sh_debug("%s; using the network instead", delivery.error->text);
    detach_from(&row->windows[position], 0, sh_shm_destroy);
    row->windows[position].start = NULL;
}

static bool collect(struct mapping mapping)
{
    if (rows[mapping.segment].window_count)
        sh_handover_collect(mapping.segment, mapping.index, take, &mapping);
    return !mapping.has_failed;
}

static void offer_and_map(enum sh_segment segment, size_t index, void (*barrier)(void))
{
    struct sh_error error;
    sh_handover_begin_round();
    if (job->node_size > 1) {
        rows[segment].is_offered = sh_handover_deposit(sh_backing_at(segment, index), &error);
        if (!rows[segment].is_offered)
            sh_debug("no neighbour can map this PE's %s: %s", segment_names[segment], error.text);
    }
    barrier();
    collect((struct mapping){.segment = segment, .index = index});
}

static void set_view_sizes(enum sh_segment segment, size_t size)
{
    const struct row *row = &rows[segment];
    sh_space.peers[job->me].view[segment].size = size;
    for (size_t i = 0; i < row->window_count; i++) {
        if (row->windows[i].start)
            sh_space.peers[pe_in_window(i)].view[segment].size = size;
    }
}

static void open_views(enum sh_segment segment)
{
    const struct row *row = &rows[segment];
    sh_space.peers[job->me].view[segment].base = sh_space.own[segment].base;
    for (size_t i = 0; i < row->window_count; i++)
        sh_space.peers[pe_in_window(i)].view[segment].base = row->windows[i].start;
    set_view_sizes(segment, sh_space.own[segment].size);
}

/* The next round ends this one, which saves a fence. */
void sh_neighbours_start(const struct sh_job *started)
{
    job = started;
    open_row(SH_SEGMENT_CONTROL, sh_space.own[SH_SEGMENT_CONTROL].size);
    offer_and_map(SH_SEGMENT_CONTROL, 0, job->exchange_on_host);
    open_views(SH_SEGMENT_CONTROL);
}

static void job_barrier(void)
{
    job->agree_max("shmem_init", NULL, 0);
}

void sh_neighbours_map(enum sh_segment segment, size_t capacity)
{
    if (!sh_extent_count(segment))
        return;
    open_row(segment, capacity);
    for (size_t index = 0; index < sh_extent_count(segment); index++) {
        offer_and_map(segment, index, job_barrier);
        job_barrier();
        sh_handover_end_round();
    }
    open_views(segment);
}

void sh_neighbours_unmap(enum sh_segment segment)
{
    struct row *row = &rows[segment];
    set_view_sizes(segment, 0);
    for (size_t i = 0; i < row->window_count; i++)
        detach_from(&row->windows[i], 0, sh_shm_abandon);
    sh_unreserve(row->base, row->window_count * row->window_size);
    free(row->windows);
    *row = (struct row){0};
}

bool sh_neighbours_offer(enum sh_segment segment, const struct sh_backing *staged,
                         struct sh_error *error)
{
    sh_handover_begin_round();
    if (!staged)
        return false;
    return !rows[segment].is_offered || sh_handover_deposit(staged, error) ||
           sh_fail(error, "cannot share the %s: %s", segment_names[segment], error->text);
}

bool sh_neighbours_extend(enum sh_segment segment, struct sh_error *error)
{
    return collect((struct mapping){segment, sh_extent_count(segment), .first_failure = error});
}

void sh_neighbours_publish(enum sh_segment segment)
{
    sh_handover_end_round();
    set_view_sizes(segment, sh_space.own[segment].size);
}

void sh_neighbours_retract(enum sh_segment segment)
{
    sh_handover_end_round();
    for (size_t i = 0; i < rows[segment].window_count; i++)
        detach_from(&rows[segment].windows[i], sh_extent_count(segment), sh_shm_destroy);
}
