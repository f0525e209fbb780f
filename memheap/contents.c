#include "memheap/contents.h"

#include "memheap/backing.h"
#include "memheap/density.h"

#include <string.h>

static void clear_run(void *base, struct sh_range run)
{
    memset((char *)base + run.start, 0, sh_range_size(run));
}

void sh_contents_clear(enum sh_segment segment, struct sh_range range)
{
    sh_backing_visit_touched(segment, range, clear_run, sh_space.own[segment].base);
}

struct move {
    enum sh_segment segment;
    size_t shift; /* from a source's offset to its destination's, modulo 2^64 */
    size_t done;  /* the source has been moved up to here */
    size_t end;   /* of the destination */
};

/* The destination may have been another block's. */
static void move_holes_until(struct move *move, size_t end)
{
    sh_contents_clear(move->segment,
                      (struct sh_range){move->done + move->shift, end + move->shift});
    move->done = end;
}

/* A chunk that starts within a dense source's destination is about to be dense too. */
static void prepare_pages(const struct move *move, struct sh_range run)
{
    for (size_t chunk = sh_round_up(run.start + move->shift, SH_HUGE_PAGE);
         chunk < run.end + move->shift && chunk + SH_HUGE_PAGE <= move->end;
         chunk += SH_HUGE_PAGE) {
        size_t source = chunk - move->shift;
        if (sh_density_is_dense(move->segment, source) &&
            sh_density_is_dense(move->segment, source + SH_HUGE_PAGE - 1))
            sh_density_promote(move->segment, chunk);
    }
}

/* Runs come in rising order, so no store reaches a part of the source that is yet to be moved. */
static void move_run(void *context, struct sh_range run)
{
    struct move *move = context;
    char *base = sh_space.own[move->segment].base;
    move_holes_until(move, run.start);
    prepare_pages(move, run);
    memmove(base + (run.start + move->shift), base + run.start, sh_range_size(run));
    move->done = run.end;
}

void sh_contents_move(enum sh_segment segment, size_t to, struct sh_range from)
{
    struct move move = {segment, to - from.start, from.start, to + sh_range_size(from)};
    sh_backing_visit_touched(segment, from, move_run, &move);
    move_holes_until(&move, from.end);
}
