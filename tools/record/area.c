#include "tools/record/area.h"

#include "base/range.h"
#include "tools/record/job.h"

static char *area;
static size_t area_bytes, taken_bytes;

void sh_area_open(void)
{
    area = sh_tools.runtime->area(&area_bytes);
    taken_bytes = 0;
}

void *sh_area_take(size_t count, size_t size)
{
    size_t offset = sh_round_up(taken_bytes, SH_CACHE_LINE);
    taken_bytes = offset + count * size;
    return taken_bytes <= area_bytes ? area + offset : NULL;
}

bool sh_area_suffices(struct sh_error *error)
{
    return taken_bytes <= area_bytes ||
           sh_fail(error, "the tools' area of %zu bytes is too small", area_bytes);
}
