#include "tools/wrap/shortcut.h"

#include "tools/check/memory.h"
#include "tools/check/pending.h"

enum { LARGEST_WORD = sizeof(long double) };

bool sh_shortcut_clear(struct sh_thread *thread, const void *word, size_t size)
{
    if (!sh_tools_are_connected() || sh_tools.profiling || sh_tools.checking_races ||
        sh_pending_await_answers)
        return false;
    if (!sh_tools.checking) {
        thread->cleared = (struct sh_cleared_words){sh_blocks_generation, 0, SIZE_MAX};
        return true;
    }
    const struct sh_checked_range *range = sh_known_range(word, size);
    /* The last few bytes are left out, so that one comparison serves words of every size. */
    if (range && range->bytes >= LARGEST_WORD)
        thread->cleared = (struct sh_cleared_words){sh_known_ranges.generation, range->start,
                                                    range->bytes - LARGEST_WORD + 1};
    return range;
}
