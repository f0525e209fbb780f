#include "tools/record/job.h"

struct sh_tools sh_tools;

uint64_t sh_tools_place(const void *address)
{
    struct sh_place place;
    if (!sh_tools.runtime->locate(address, 1, &place))
        return 0;
    return sh_tools_number_of(place);
}
