/* Which pages of an extent the program has touched. Reading to find out would commit them. */
#include "sshmem/backend.h"

#include "base/machine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MOST_PAGES = SH_HUGE_PAGE / 4096 };

/* Whole pages within one huge page's worth, and what is known of each. */
struct piece {
    struct sh_range range;
    size_t page, count;
    unsigned char touched[MOST_PAGES];
};

static void begin_piece(struct piece *piece, struct sh_range range)
{
    piece->page = sh_page_size();
    piece->range = sh_range_outward(range, piece->page);
    piece->count = sh_range_size(piece->range) / piece->page;
    memset(piece->touched, 0, piece->count);
}

static bool add_resident(const struct sh_shm *shm, struct piece *piece)
{
    unsigned char resident[MOST_PAGES];
    if (mincore(shm->base + piece->range.start, sh_range_size(piece->range), resident) != 0)
        return false;
    for (size_t i = 0; i < piece->count; i++)
        piece->touched[i] |= resident[i] & 1;
    return true;
}

static size_t count_touched(const struct piece *piece)
{
    size_t count = 0;
    for (size_t i = 0; i < piece->count; i++)
        count += piece->touched[i];
    return count;
}

size_t sh_shm_resident(const struct sh_shm *shm, size_t offset, size_t size)
{
    struct piece piece;
    begin_piece(&piece, (struct sh_range){offset, offset + size});
    return add_resident(shm, &piece) ? count_touched(&piece) * piece.page : 0;
}

/* Through the descriptor, because the program may have protected the page. */
bool sh_shm_is_written(const struct sh_shm *shm, size_t offset)
{
    static const char zeros[256];
    char bytes[sizeof zeros];
    return pread(shm->fd, bytes, sizeof bytes, (off_t)offset) == (ssize_t)sizeof bytes &&
           memcmp(bytes, zeros, sizeof bytes) != 0;
}

/* On tmpfs each seek would walk all the secured and untouched pages that follow. */
static bool can_seek(const struct sh_shm *shm)
{
    return shm->fd >= 0 && (!sh_shm_can_run_out(shm) || sh_is_on_disk(shm));
}

/* The first offset from `offset` on that may hold data, in memory or not. */
static size_t next_data(const struct sh_shm *shm, size_t offset)
{
    if (!can_seek(shm))
        return offset;
    off_t found = lseek(shm->fd, (off_t)offset, SEEK_DATA);
    if (found < 0)
        return errno == ENXIO ? SIZE_MAX : offset;
    return (size_t)found;
}

static bool may_be_paged_out(const struct sh_shm *shm)
{
    struct sysinfo system;
    struct shm_info segments = {0};
    if (sh_is_on_disk(shm) || sysinfo(&system) != 0)
        return true;
    if (system.freeswap == system.totalswap)
        return false;
    return shm->key.backend != SH_BACKEND_SYSV ||
           shmctl(0, SHM_INFO, (struct shmid_ds *)&segments) < 0 || segments.shm_swp > 0;
}

static void add_paged_out(const struct sh_shm *shm, struct piece *piece)
{
    if (!can_seek(shm)) {
        memset(piece->touched, 1, piece->count);
        return;
    }
    size_t data = next_data(shm, piece->range.start);
    for (size_t i = 0; i < piece->count; i++) {
        size_t offset = piece->range.start + i * piece->page;
        if (!piece->touched[i] && data < offset)
            data = next_data(shm, offset);
        if (data >= offset && data < offset + piece->page)
            piece->touched[i] = 1;
    }
}

/* Before Linux 6.4, shared pages look absent while khugepaged joins them. */
static bool khugepaged_hides_pages(const struct sh_shm *shm)
{
    static _Atomic int hides = -1;
    if (hides < 0) {
        struct utsname system;
        hides = (uname(&system) != 0 || strverscmp(system.release, "6.4") < 0) &&
                sh_shared_huge_policy() >= SH_HUGE_POLICY_ADVISE;
    }
    return hides && !shm->backend->anonymous;
}

/* Reading the first page, which khugepaged takes first, waits for it and commits nothing. */
static bool add_hidden(const struct sh_shm *shm, struct piece *piece)
{
    char byte;
    off_t first = (off_t)sh_round_down(piece->range.start, SH_HUGE_PAGE);
    return pread(shm->fd, &byte, 1, first) == 1 && add_resident(shm, piece);
}

static void examine(const struct sh_shm *shm, struct piece *piece)
{
    if (!add_resident(shm, piece) || (khugepaged_hides_pages(shm) && !add_hidden(shm, piece)))
        memset(piece->touched, 1, piece->count);
    else if (count_touched(piece) < piece->count && may_be_paged_out(shm))
        add_paged_out(shm, piece);
}

static void visit_runs(const struct piece *piece, struct sh_range within, sh_shm_visitor *visit,
                       void *context)
{
    for (size_t first = 0, end; first < piece->count; first = end + 1) {
        for (end = first; end < piece->count && piece->touched[end];)
            end++;
        struct sh_range run = {piece->range.start + first * piece->page,
                               piece->range.start + end * piece->page};
        if (end > first)
            visit(context, sh_range_overlap(run, within));
    }
}

/* SEEK_HOLE is of no use: it cannot be told where to stop, and walks all the data that follows. */
void sh_shm_visit_touched(const struct sh_shm *shm, struct sh_range range, sh_shm_visitor *visit,
                          void *context)
{
    if (sh_is_pooled(shm)) { /* committed when it was secured */
        visit(context, range);
        return;
    }
    while (range.start < range.end) {
        if (sh_range_size(range) > SH_HUGE_PAGE && !khugepaged_hides_pages(shm))
            range.start = next_data(shm, range.start);
        if (range.start >= range.end)
            return;
        size_t end = sh_min(range.end, sh_round_up(range.start + 1, SH_HUGE_PAGE));
        struct piece piece;
        begin_piece(&piece, (struct sh_range){range.start, end});
        examine(shm, &piece);
        visit_runs(&piece, range, visit, context);
        range.start = end;
    }
}
