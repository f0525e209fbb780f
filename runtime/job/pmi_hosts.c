#include "runtime/job/pmi_hosts.h"

#include "base/diag.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct block {
    long first_host, hosts, pes_on_each;
};

static bool take_text(const char **rest, const char *text)
{
    bool is_there = strncmp(*rest, text, strlen(text)) == 0;
    if (is_there)
        *rest += strlen(text);
    return is_there;
}

static bool take_number(const char **rest, long least, long *number, const char *follower)
{
    char *end;
    *number = strtol(*rest, &end, 10);
    if (end == *rest || *number < least || *number > INT_MAX)
        return false;
    *rest = end;
    return take_text(rest, follower);
}

/* Returns their number, which is 0 for a bad text. */
static size_t read_blocks(const char *rest, struct block *blocks)
{
    size_t count = 0;
    if (!take_text(&rest, "(vector"))
        return 0;
    while (take_text(&rest, ",(")) {
        struct block *block = &blocks[count++];
        if (!take_number(&rest, 0, &block->first_host, ",") ||
            !take_number(&rest, 1, &block->hosts, ",") ||
            !take_number(&rest, 1, &block->pes_on_each, ")"))
            return 0;
    }
    return strcmp(rest, ")") == 0 ? count : 0;
}

static void deal(const struct block *blocks, size_t count, long *host_of, int npes)
{
    int pe = 0;
    for (size_t index = 0; pe < npes; index = (index + 1) % count) {
        struct block block = blocks[index];
        for (long dealt = 0; dealt < block.hosts * block.pes_on_each && pe < npes; dealt++)
            host_of[pe++] = block.first_host + dealt / block.pes_on_each;
    }
}

static int *pes_beside(int me, const long *host_of, int npes, int *count)
{
    *count = 0;
    for (int pe = 0; pe < npes; pe++)
        *count += host_of[pe] == host_of[me];
    int *pes = sh_alloc((size_t)*count, sizeof *pes), *next = pes;
    for (int pe = 0; pe < npes; pe++) {
        if (host_of[pe] == host_of[me])
            *next++ = pe;
    }
    return pes;
}

int *sh_pmi_host_pes(const char *mapping, int me, int npes, int *count)
{
    struct block *blocks = sh_alloc(strlen(mapping) / strlen(",(0,1,1)") + 1, sizeof *blocks);
    size_t block_count = read_blocks(mapping, blocks);
    int *pes = NULL;
    if (block_count) {
        long *host_of = sh_alloc((size_t)npes, sizeof *host_of);
        deal(blocks, block_count, host_of, npes);
        pes = pes_beside(me, host_of, npes, count);
        free(host_of);
    }
    free(blocks);
    return pes;
}
