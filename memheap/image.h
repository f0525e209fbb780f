/* The executable as it is loaded. Shared objects are no part of it. */
#ifndef SH_MEMHEAP_IMAGE_H
#define SH_MEMHEAP_IMAGE_H

#include "base/range.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum { SH_IMAGE_MAX_DATA = 64 };

/* One writable segment. */
struct sh_image_data {
    struct sh_range pages; /* addresses */
    uintptr_t bss;         /* from this page on, nothing came from the file */
    /* Holds .data or .bss, or lies among them. Only alignment parts such segments. */
    bool is_ordinary;
};

struct sh_image {
    const ElfW(Phdr) * headers;
    size_t header_count;
    uintptr_t bias; /* from a header's address to the loaded one */
    struct sh_range relro;
    struct sh_image_data data[SH_IMAGE_MAX_DATA]; /* in ascending order */
    size_t data_count;
    size_t data_left_out; /* segments that the table has no room for */
    bool holds_libc;
};

const struct sh_image *sh_image(void);

/* Whether one segment holds the whole range. Constants are alike on every PE. */
bool sh_image_holds_data(const void *address, size_t bytes);
bool sh_image_holds_constant(const void *address, size_t bytes);

#endif
