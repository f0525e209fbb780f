/* What a back end provides, and what the back ends share. Private to sshmem/. */
#ifndef SH_SSHMEM_BACKEND_H
#define SH_SSHMEM_BACKEND_H

#include "sshmem/sshmem.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

/* `shm` arrives with its base, its key, its back end and fd -1. What a failed call leaves in `fd`
 * is closed, and the range reserved again, by the caller. */
struct sh_backend {
    const char *name;
    /* If its space can run out before memory does, so that ranges must be secured: the remedy. */
    const char *more_room;
    /* Whether its pages are the owner's private ones, not those of a shared object. */
    bool anonymous;

    /* Optional: finds the library and the device. Called before each create. */
    bool (*prepare)(struct sh_error *error);
    /* key.page_size says which pages are wanted. */
    bool (*create)(struct sh_shm *shm, struct sh_error *error);
    bool (*attach)(struct sh_shm *shm, int fd, struct sh_error *error);
    /* Optional: shares private pages that are in use, as they are. */
    bool (*expose)(struct sh_shm *shm, struct sh_error *error);
    /* Optional: undoes what create or attach did beyond mapping and opening. */
    void (*finish)(struct sh_shm *shm);
};

extern const struct sh_backend sh_backend_mmap, sh_backend_posix, sh_backend_file, sh_backend_sysv,
    sh_backend_verbs, sh_backend_xpmem;

/* pages.c */

/* How mmap, memfd_create and shmget are told the size of SH_HUGE_PAGE: its logarithm, shifted. */
#define SH_HUGE_PAGE_FLAG (21 << 26)

static inline bool sh_is_pooled(const struct sh_shm *shm)
{
    return shm->key.page_size == SH_HUGE_PAGE;
}

/* For an extent that is not pooled. */
bool sh_is_on_disk(const struct sh_shm *shm);

/* Fails with the state of the pool, and the remedy. */
bool sh_fail_pool(size_t size, struct sh_error *error);

/* When the kernel gives shared memory transparent huge pages: in no case, on MADV_COLLAPSE only,
 * after MADV_HUGEPAGE too, or at any first touch. */
enum sh_huge_policy {
    SH_HUGE_POLICY_DENY,
    SH_HUGE_POLICY_NEVER,
    SH_HUGE_POLICY_ADVISE,
    SH_HUGE_POLICY_ALWAYS
};
enum sh_huge_policy sh_shared_huge_policy(void);

/* Whether it does so promptly for dense memory. */
bool sh_shared_memory_turns_huge(void);

/* Whether MADV_HUGEPAGE is the only way to huge pages for the extent. */
bool sh_relies_on_advice(const struct sh_shm *shm);

/* mapping.c */

/* Maps the extent over its reserved range; `fd` is -1 for anonymous memory. */
bool sh_map_extent(struct sh_shm *shm, int flags, int fd, struct sh_error *error);

/* Makes `fd` the extent's, sizes it and maps it. */
bool sh_create_on_descriptor(struct sh_shm *shm, int fd, struct sh_error *error);
bool sh_attach_descriptor(struct sh_shm *shm, int fd, struct sh_error *error);

/* Whether the extent's file system, which messages call `place`, has room for all of it. */
bool sh_check_room(const struct sh_shm *shm, const char *place, struct sh_error *error);

/* library.c */

struct sh_symbol {
    const char *name;
    void *function; /* the address of the pointer to fill */
};

/* Loads `name` for good, from `directory` if that is not empty and has it, and fills `symbols`. */
bool sh_load_library(const char *directory, const char *name, const struct sh_symbol *symbols,
                     size_t count, struct sh_error *error);

#endif
