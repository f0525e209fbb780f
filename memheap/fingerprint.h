/* Hashes of the executable. PEs can share globals only if they run the same one. */
#ifndef SH_MEMHEAP_FINGERPRINT_H
#define SH_MEMHEAP_FINGERPRINT_H

#include <stdint.h>

/* Of the build ID, or 0 if the linker wrote none. */
uint64_t sh_fingerprint_of_build(void);

/* Of all code and data, which is slower. Builds that differ only in debug information, or in being
 * stripped, have the same. */
uint64_t sh_fingerprint_of_contents(void);

#endif
