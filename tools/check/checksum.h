/* Whether a source that the library may still read has lasted. */
#ifndef SH_TOOLS_CHECK_CHECKSUM_H
#define SH_TOOLS_CHECK_CHECKSUM_H

#include "tools/check/memory.h"

uint64_t sh_checksum(const unsigned char *bytes, size_t size);

/* NULL if the source still has that checksum, and otherwise "changed" or "was freed". `mapped`
 * starts empty, and keeps the pages last found mapped, which spares the next call a system call. */
const char *sh_source_fate(const void *source, size_t bytes, uint64_t checksum,
                           struct sh_checked_range *mapped);

#endif
