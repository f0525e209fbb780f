/* Swaps the memory under live global variables, between private and shared. */
#ifndef SH_MEMHEAP_REMAP_H
#define SH_MEMHEAP_REMAP_H

#include "memheap/image.h"
#include "sshmem/sshmem.h"

#include <sys/types.h>

struct sh_remap {
    bool shared;
    struct sh_range pages;
    /* A second mapping of the same memory. It starts `lead` bytes early, so that its huge pages
     * line up with the variables' addresses. */
    struct sh_shm shm;
    size_t lead;
    dev_t device;
    ino_t inode;
};

/* No other thread may run. Untouched pages stay untouched. After a failure nothing has changed. */
bool sh_remap_share(struct sh_remap *remap, const struct sh_image_data *data, size_t lead,
                    struct sh_error *error);

/* False once the program has closed it, even if its number now names another file. */
bool sh_remap_has_descriptor(const struct sh_remap *remap);

/* A private copy, in a mapping of its own, or NULL. */
void *sh_remap_snapshot(const struct sh_remap *remap);

/* Moves the snapshot over the variables. */
bool sh_remap_make_private(const struct sh_remap *remap, void *snapshot);

/* Lets go of the shared memory, once the variables are private. */
void sh_remap_forget(struct sh_remap *remap);

#endif
