#include "memheap/reserve.h"

#include "base/range.h"
#include "sshmem/sshmem.h"

#include <errno.h>
#include <sys/mman.h>

static char *map_nothing(uintptr_t hint, size_t size)
{
    return mmap((void *)hint, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

char *sh_reserve(size_t size)
{
    size_t page = size < sh_transparent_page_size() ? SH_HUGE_PAGE : sh_transparent_page_size();
    char *padded = map_nothing(0, size + page);
    if (padded == MAP_FAILED)
        return NULL;
    char *base = (char *)sh_round_up((uintptr_t)padded, page);
    size_t lead = (size_t)(base - padded);
    sh_unreserve(padded, lead);
    sh_unreserve(base + size, page - lead);
    return base;
}

/* A checked hint is as safe as MAP_FIXED_NOREPLACE, which TSan turns into a request for address 0
 * where it does not allow the range. */
bool sh_reserve_at(uintptr_t base, size_t size)
{
    char *obtained = map_nothing(base, size);
    if (obtained == MAP_FAILED)
        return false;
    if ((uintptr_t)obtained == base)
        return true;
    sh_unreserve(obtained, size);
    errno = EEXIST;
    return false;
}

void sh_unreserve(void *base, size_t size)
{
    if (size)
        munmap(base, size);
}
