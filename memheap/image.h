/* The executable as it is loaded. Shared objects are no part of it. */
#ifndef SH_MEMHEAP_IMAGE_H
#define SH_MEMHEAP_IMAGE_H

#include "base/range.h"

#include <stdbool.h>
#include <stdint.h>

enum { SH_IMAGE_MAX_DATA = 2, SH_IMAGE_MAX_CONSTANT = 8 };

struct sh_image_data {
    struct sh_range pages; /* addresses; empty if the executable has no such range */
    uintptr_t bss;         /* from this page on, nothing came from the file */
};

struct sh_image {
    struct sh_image_data data[SH_IMAGE_MAX_DATA];
    struct sh_range constant[SH_IMAGE_MAX_CONSTANT];
    uint64_t fingerprint;
    bool holds_libc;
};

const struct sh_image *sh_image(void);

#endif
