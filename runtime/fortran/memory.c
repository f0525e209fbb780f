/* The symmetric heap, through Cray pointers. */
#include "runtime/api/memory.h"
#include "runtime/fortran/entry.h"
#include "runtime/state.h"

/* The specification's codes. */
enum status {
    DONE = 0,
    MOVED = 1,
    BAD_LENGTH = -1,
    NO_MEMORY = -2,
    OUTSIDE_HEAP = -3,
    ALREADY_FREE = -4,
    INSIDE_BLOCK = -5
};

static enum status check_block(const void *block)
{
    switch (sh_heap_classify(&sh_state.heap, block)) {
    case SH_HEAP_OUTSIDE:
        return OUTSIDE_HEAP;
    case SH_HEAP_FREE:
        return ALREADY_FREE;
    case SH_HEAP_INSIDE_BLOCK:
        return INSIDE_BLOCK;
    default:
        return DONE;
    }
}

static void abort_on_error(const char *routine, enum status status, void *block, sh_integer length)
{
    switch (status) {
    case BAD_LENGTH:
        sh_die(routine, "length is %d; ask for at least one word", length);
    case NO_MEMORY:
        sh_die(routine, "there is no room for %d words; ask for fewer, or enlarge the heap",
               length);
    case OUTSIDE_HEAP:
        sh_die(routine, "%p is not in the symmetric heap; pass a pointer from shpalloc", block);
    case ALREADY_FREE:
        sh_die(routine, "%p is not an allocated block; was it already freed?", block);
    case INSIDE_BLOCK:
        sh_die(routine, "%p is not the start of a block; pass what shpalloc returned", block);
    default:
        break;
    }
}

/* With no block yet, it allocates one. A failure leaves the pointer as it was. */
static enum status resize(const char *routine, sh_cray_pointer *addr, void *old, sh_integer length)
{
    if (length <= 0)
        return BAD_LENGTH;
    void *block = sh_resize(routine, old, (size_t)length * SH_FORTRAN_WORD);
    if (!block)
        return NO_MEMORY;
    *addr = block;
    return old && block != old ? MOVED : DONE;
}

SH_FORTRAN(void, shpalloc, SH_FORTRAN_RESIZE_PARAMETERS)
{
    const char *routine = "shpalloc";
    sh_require_init(routine);
    enum status status = resize(routine, addr, NULL, *length);
    if (*abort)
        abort_on_error(routine, status, NULL, *length);
    *errcode = status;
}

SH_FORTRAN(void, shpclmove, SH_FORTRAN_RESIZE_PARAMETERS)
{
    const char *routine = "shpclmove";
    sh_require_init(routine);
    enum status status = check_block(*addr);
    if (status == DONE)
        status = resize(routine, addr, *addr, *length);
    if (*abort)
        abort_on_error(routine, status, *addr, *length);
    *errcode = status;
}

SH_FORTRAN(void, shpdeallc, SH_FORTRAN_FREE_PARAMETERS)
{
    const char *routine = "shpdeallc";
    sh_require_init(routine);
    enum status status = check_block(*addr);
    if (status == DONE)
        sh_resize(routine, *addr, 0);
    if (*abort)
        abort_on_error(routine, status, *addr, 0);
    *errcode = status;
}
