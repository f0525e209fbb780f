#include "memheap/neighbours.h"

#include "memheap/handover.h"
#include "memheap/reserve.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONTACT_NAME "contact"

struct attachment {
    struct sh_shm shm;
    size_t index;
    struct attachment *earlier;
};

/* The room for one segment of one neighbour. */
struct window {
    char *base; /* NULL if the segment is not mapped */
    size_t size;
    size_t lead; /* bytes before the segment's start */
    struct attachment *latest;
};

struct neighbour {
    int pe;
    struct sh_contact contact;
    struct window windows[SH_SEGMENT_COUNT];
};

static const char *const segment_names[SH_SEGMENT_COUNT] = {
    [SH_SEGMENT_HEAP] = "heap",
    [SH_SEGMENT_GLOBALS] = "globals",
    [SH_SEGMENT_CONTROL] = "control segment",
    [SH_SEGMENT_MORE_GLOBALS] = "large globals",
};

static int own_pe;
static struct neighbour *neighbours;
static size_t neighbour_count;

void sh_neighbours_start(const struct sh_job *job)
{
    own_pe = job->me;
    neighbour_count = (size_t)job->node_size - 1;
    neighbours = sh_alloc(neighbour_count, sizeof *neighbours);
    if (neighbour_count) {
        struct sh_contact contact = sh_handover_start();
        job->publish(CONTACT_NAME, &contact, sizeof contact);
    }
    job->exchange();
    for (size_t i = 0; i < neighbour_count; i++) {
        /* Each PE starts with the next one, so that they do not all queue at the first. */
        neighbours[i].pe = job->node_pes[(job->node_rank + 1 + (int)i) % job->node_size];
        size_t size;
        void *contact = job->lookup(neighbours[i].pe, CONTACT_NAME, &size);
        memcpy(&neighbours[i].contact, contact, sh_min(size, sizeof(struct sh_contact)));
        free(contact);
    }
}

void sh_neighbours_stop(void)
{
    sh_handover_stop();
    free(neighbours);
    neighbours = NULL;
    neighbour_count = 0;
}

static bool open_window(struct window *window, const struct sh_offer *offer, size_t capacity,
                        struct sh_error *error)
{
    window->lead = offer->lead;
    window->size = sh_max(offer->lead + capacity, offer->key.size);
    window->base = sh_reserve(window->size);
    return window->base || sh_fail(error, "no %s of address space: %m; raise ulimit -v",
                                   sh_size_text(window->size).text);
}

static bool attach(struct window *window, const struct sh_offer *offer, int fd, size_t index,
                   struct sh_extent extent, struct sh_error *error)
{
    if (offer->size != extent.size || offer->lead > window->lead + extent.offset)
        return sh_fail(error, "its size differs");
    struct sh_shm shm;
    char *base = window->base + window->lead + extent.offset - offer->lead;
    if (!sh_shm_attach(&shm, &offer->key, fd, base, error))
        return false;
    struct attachment *attachment = sh_alloc(1, sizeof *attachment);
    *attachment = (struct attachment){shm, index, window->latest};
    window->latest = attachment;
    return true;
}

static void detach_from(struct window *window, size_t index)
{
    while (window->latest && window->latest->index >= index) {
        struct attachment *attachment = window->latest;
        window->latest = attachment->earlier;
        sh_shm_destroy(&attachment->shm);
        free(attachment);
    }
}

static void close_window(struct neighbour *neighbour, enum sh_segment segment)
{
    struct window *window = &neighbour->windows[segment];
    sh_space.peers[neighbour->pe].view[segment].size = 0;
    detach_from(window, 0);
    if (window->base)
        sh_unreserve(window->base, window->size);
    *window = (struct window){0};
}

/* The first extent opens the window, at `capacity`. */
static bool map_extent(struct neighbour *neighbour, enum sh_segment segment, size_t index,
                       struct sh_extent extent, size_t capacity, struct sh_error *error)
{
    struct window *window = &neighbour->windows[segment];
    struct sh_offer offer = {0};
    int fd;
    bool mapped = sh_handover_fetch(&neighbour->contact, segment, index, &offer, &fd, error) &&
                  (index > 0 || open_window(window, &offer, capacity, error)) &&
                  attach(window, &offer, fd, index, extent, error);
    if (fd >= 0)
        close(fd);
    if (!mapped)
        return sh_fail(error, "cannot map the %s of PE %d: %s", segment_names[segment],
                       neighbour->pe, error->text);
    if (index == 0)
        sh_space.peers[neighbour->pe].view[segment].base = window->base + offer.lead;
    return true;
}

void sh_neighbours_map(enum sh_segment segment, size_t capacity)
{
    if (!sh_extent_count(segment))
        return;
    for (size_t i = 0; i < neighbour_count; i++) {
        struct sh_error error;
        bool mapped = true;
        for (size_t index = 0; mapped && index < sh_extent_count(segment); index++)
            mapped = map_extent(&neighbours[i], segment, index, sh_extent_at(segment, index),
                                capacity, &error);
        if (!mapped) {
            sh_debug("%s; using the network instead", error.text);
            close_window(&neighbours[i], segment);
        }
    }
    sh_space.peers[own_pe].view[segment].base = sh_space.own[segment].base;
    sh_neighbours_publish(segment);
}

void sh_neighbours_unmap(enum sh_segment segment)
{
    sh_space.peers[own_pe].view[segment].size = 0;
    for (size_t i = 0; i < neighbour_count; i++)
        close_window(&neighbours[i], segment);
}

bool sh_neighbours_extend(enum sh_segment segment, struct sh_extent staged, struct sh_error *error)
{
    for (size_t i = 0; i < neighbour_count; i++) {
        if (neighbours[i].windows[segment].base &&
            !map_extent(&neighbours[i], segment, sh_extent_count(segment), staged, 0, error))
            return false;
    }
    return true;
}

void sh_neighbours_retract(enum sh_segment segment)
{
    for (size_t i = 0; i < neighbour_count; i++)
        detach_from(&neighbours[i].windows[segment], sh_extent_count(segment));
}

void sh_neighbours_publish(enum sh_segment segment)
{
    size_t size = sh_space.own[segment].size;
    sh_space.peers[own_pe].view[segment].size = size;
    for (size_t i = 0; i < neighbour_count; i++) {
        if (neighbours[i].windows[segment].base)
            sh_space.peers[neighbours[i].pe].view[segment].size = size;
    }
}
