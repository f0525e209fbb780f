#include "tools/race/rings.h"

#include "tools/record/area.h"
#include "tools/record/job.h"

enum { LONGEST = 8192, SHORTEST = 64, NOTES_OF_ALL = 65536 };

struct sh_rings sh_rings;

static size_t length_for(int npes)
{
    size_t length = LONGEST;
    while (length > SHORTEST && length * (size_t)npes > NOTES_OF_ALL)
        length /= 2;
    return length;
}

size_t sh_rings_bytes(int npes)
{
    return (size_t)npes * (sizeof *sh_rings.heads + length_for(npes) * sizeof *sh_rings.notes);
}

void sh_rings_connect(void)
{
    size_t npes = (size_t)sh_tools.npes;
    sh_rings.length = length_for(sh_tools.npes);
    sh_rings.heads = sh_area_take(npes, sizeof *sh_rings.heads);
    sh_rings.notes = sh_area_take(npes * sh_rings.length, sizeof *sh_rings.notes);
    sh_rings.doorbell = sh_area_take(1, sizeof *sh_rings.doorbell);
}
