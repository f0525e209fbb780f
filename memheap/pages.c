#include "memheap/pages.h"

#include "base/machine.h"
#include "memheap/backing.h"
#include "memheap/contents.h"
#include "memheap/density.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK SH_HUGE_PAGE

/* Less than this is kept, so that a loop of malloc and free does not pay for fresh pages. */
#define IDLE_LIMIT (32 * SH_MIB)

/* Memory that is wanted again within this time belongs to a loop. */
#define LOOP_NS 200000000

/* All but fresh chunks are secured. The owner moves chunks between USED and IDLE with no lock; any
 * other change is under sh_density_lock, and only SPARE and STALE ones are changed by others. */
enum state {
    FRESH, /* reads as zero, and has no memory */
    USED,
    IDLE,  /* under no block */
    SPARE, /* the same, and kept beyond IDLE_LIMIT for a loop */
    STALE  /* the same, and goes at the next ageing */
};

struct sh_chunk {
    _Atomic unsigned char state;
    uint16_t dirty_grains; /* no block has reached beyond these, so the rest reads as zero */
};

static enum state state_of(const struct sh_pages *pages, size_t chunk)
{
    return atomic_load_explicit(&pages->chunks[chunk].state, memory_order_relaxed);
}

static void set_state(struct sh_pages *pages, size_t chunk, enum state state)
{
    enum state old = state_of(pages, chunk);
    if (old == IDLE)
        pages->idle_bytes -= CHUNK;
    else if (old >= SPARE)
        pages->spare_bytes -= CHUNK;
    if (state == IDLE)
        pages->idle_bytes += CHUNK;
    else if (state >= SPARE)
        pages->spare_bytes += CHUNK;
    atomic_store_explicit(&pages->chunks[chunk].state, state, memory_order_relaxed);
}

static struct sh_range chunk_range(size_t chunk)
{
    return (struct sh_range){chunk * CHUNK, (chunk + 1) * CHUNK};
}

void sh_pages_start(struct sh_pages *pages, enum sh_segment segment, size_t limit,
                    size_t spare_limit)
{
    *pages = (struct sh_pages){.segment = segment,
                               .chunks = sh_alloc(limit / CHUNK, sizeof *pages->chunks),
                               .spare_limit = spare_limit};
}

void sh_pages_stop(struct sh_pages *pages)
{
    free(pages->chunks);
    pages->chunks = NULL;
}

/* Puts a secured chunk to use, and returns the part of the block in it that may not be zero. */
static inline struct sh_range use(struct sh_pages *pages, size_t chunk, struct sh_range block)
{
    struct sh_range part = sh_range_overlap(block, chunk_range(chunk));
    uint16_t *grains = &pages->chunks[chunk].dirty_grains;
    size_t dirty_end = chunk * CHUNK + *grains * SH_BLOCK_GRAIN;
    if (part.end > dirty_end)
        *grains = (uint16_t)((part.end - chunk * CHUNK) / SH_BLOCK_GRAIN);
    set_state(pages, chunk, USED);
    return (struct sh_range){part.start, sh_min(part.end, dirty_end)};
}

static bool is_at_hand(const struct sh_pages *pages, size_t chunk)
{
    enum state state = state_of(pages, chunk);
    return state == USED || state == IDLE;
}

static bool occupy_chunks(struct sh_pages *pages, struct sh_range block, bool zeroed,
                          struct sh_error *error)
{
    for (size_t chunk = block.start / CHUNK; chunk * CHUNK < block.end; chunk++) {
        if (!is_at_hand(pages, chunk) && pages->trimmed_ns) {
            pages->is_looping = sh_now_ns() - pages->trimmed_ns < LOOP_NS;
            pages->trimmed_ns = 0;
        }
        if (state_of(pages, chunk) == FRESH &&
            !sh_backing_secure(pages->segment, chunk_range(chunk), error))
            return false;
        pages->count = sh_max(pages->count, chunk + 1);
        struct sh_range dirty = use(pages, chunk, block);
        if (zeroed)
            sh_contents_clear(pages->segment, dirty);
    }
    sh_density_watch(pages->segment, block);
    return true;
}

/* Out of line, so that a small block's call needs no frame. */
__attribute__((noinline)) static bool
occupy_with_lock(struct sh_pages *pages, struct sh_range block, bool zeroed, struct sh_error *error)
{
    sh_density_lock();
    bool occupied = occupy_chunks(pages, block, zeroed, error);
    sh_density_unlock();
    return occupied;
}

bool sh_pages_occupy(struct sh_pages *pages, struct sh_range block, bool zeroed,
                     struct sh_error *error)
{
    size_t chunk = block.start / CHUNK;
    if (block.end > (chunk + 1) * CHUNK || !is_at_hand(pages, chunk) ||
        (zeroed && sh_range_size(block) > SH_CONTENTS_SMALL))
        return occupy_with_lock(pages, block, zeroed, error);
    size_t dirty_bytes = sh_range_size(use(pages, chunk, block));
    if (zeroed)
        memset(sh_space.own[pages->segment].base + block.start, 0, dirty_bytes);
    return true;
}

void sh_pages_move(struct sh_pages *pages, size_t to, struct sh_range from)
{
    char *base = sh_space.own[pages->segment].base;
    if (sh_range_size(from) <= SH_CONTENTS_SMALL) {
        memmove(base + to, base + from.start, sh_range_size(from));
        return;
    }
    sh_density_lock();
    sh_contents_move(pages->segment, to, from);
    sh_density_unlock();
}

/* Gives back the chunks in one state, each run of them in one call. Those that the system will not
 * take count as used, until a block over them is freed again. */
static void release(struct sh_pages *pages, enum state state)
{
    for (size_t first = 0, end; first < pages->count; first = sh_max(end, first + 1)) {
        for (end = first; end < pages->count && state_of(pages, end) == state;)
            end++;
        if (end == first)
            continue;
        struct sh_range run =
            sh_backing_first_alike(pages->segment, (struct sh_range){first * CHUNK, end * CHUNK});
        end = run.end / CHUNK;
        bool released = sh_backing_release(pages->segment, run);
        if (released)
            sh_density_forget(pages->segment, run);
        for (size_t chunk = first; chunk < end; chunk++) {
            if (released)
                pages->chunks[chunk].dirty_grains = 0;
            set_state(pages, chunk, released ? FRESH : USED);
        }
    }
}

/* Only a chunk that is committed in full is worth keeping, and can grow no larger. Sparse ones
 * would gather every page that any round of the loop has touched. */
static void spare_for_loop(struct sh_pages *pages)
{
    for (size_t chunk = 0; chunk < pages->count; chunk++) {
        if (state_of(pages, chunk) == IDLE && pages->spare_bytes < pages->spare_limit &&
            (sh_density_is_dense(pages->segment, chunk * CHUNK) ||
             sh_backing_can_run_out(pages->segment, chunk_range(chunk))))
            set_state(pages, chunk, SPARE);
    }
}

__attribute__((noinline)) static void give_back_idle(struct sh_pages *pages)
{
    sh_density_lock();
    if (pages->is_looping)
        spare_for_loop(pages);
    release(pages, IDLE);
    pages->trimmed_ns = sh_now_ns();
    sh_density_unlock();
}

/* `freed` is the part of `gap` that was in use until now. */
static void vacate_gap(struct sh_pages *pages, struct sh_range gap, struct sh_range freed,
                       bool was_large)
{
    if (sh_range_size(gap) < CHUNK && !was_large)
        return;
    struct sh_range chunks =
        sh_range_inward(sh_range_overlap(gap, sh_range_outward(freed, CHUNK)), CHUNK);
    for (size_t chunk = chunks.start / CHUNK; chunk < chunks.end / CHUNK; chunk++) {
        if (state_of(pages, chunk) == USED)
            set_state(pages, chunk, IDLE);
    }
    if (was_large) {
        sh_density_lock();
        sh_density_dissolve(pages->segment, freed);
        sh_density_unlock();
    }
}

void sh_pages_vacate(struct sh_pages *pages, const struct sh_allocator *allocator,
                     struct sh_range block)
{
    struct sh_range around;
    for (size_t offset = block.start; offset < block.end; offset = around.end) {
        if (!sh_allocator_look_up(allocator, offset, &around))
            vacate_gap(pages, around, sh_range_overlap(around, block),
                       sh_range_size(block) >= CHUNK);
    }
    if (pages->idle_bytes >= IDLE_LIMIT)
        give_back_idle(pages);
}

void sh_pages_trim(struct sh_pages *pages)
{
    sh_density_lock();
    for (enum state state = IDLE; state <= STALE; state++)
        release(pages, state);
    sh_density_unlock();
}

void sh_pages_age(struct sh_pages *pages)
{
    if (!sh_density_try_lock())
        return;
    uint64_t now_ns = sh_now_ns();
    if (pages->spare_bytes && now_ns - pages->aged_ns >= LOOP_NS) {
        pages->aged_ns = now_ns;
        release(pages, STALE);
        for (size_t chunk = 0; chunk < pages->count; chunk++) {
            if (state_of(pages, chunk) == SPARE)
                set_state(pages, chunk, STALE);
        }
    }
    sh_density_unlock();
}
