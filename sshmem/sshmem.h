/* Extents of shareable memory: the one contract that every back end fulfils.
 *
 * The caller owns the address space. It reserves a range (PROT_NONE), and an extent replaces a part
 * of it; after a failure, and after sh_shm_destroy, that part is reserved again. The caller also
 * carries keys and descriptors between PEs. Nothing here is collective, descriptors are closed on
 * exec, and no name outlives the call that made it. */
#ifndef SH_SSHMEM_SSHMEM_H
#define SH_SSHMEM_SSHMEM_H

#include "base/diag.h"
#include "base/range.h"
#include "base/settings.h"

#include <stdint.h>

/* Only an extent whose address and size are multiples of this can have huge pages. */
#define SH_HUGE_PAGE ((size_t)2 << 20)

/* Plain bytes, for a neighbour's sh_shm_attach. */
struct sh_shm_key {
    uint64_t size;
    uint64_t page_size; /* SH_HUGE_PAGE if from the kernel's pool, else the system's */
    uint64_t id;        /* SysV id, XPMEM segment or RDMA remote key */
    uint64_t scope;     /* where the id means something */
    uint32_t backend;   /* enum sh_backend_choice, never auto */
    uint32_t needs_fd;  /* the owner's `fd` must travel with the key */
};

/* An extent of this PE's, or its mapping of a neighbour's. Callers only read it. */
struct sh_shm {
    char *base;
    struct sh_shm_key key;
    const struct sh_backend *backend;
    int fd;      /* the owner's descriptor, or -1; offset 0 is at `base` */
    bool pinned; /* a device holds the pages, so they are never released or replaced */
    bool owned;
    void *handle; /* the back end's */
};

/* Creates a zeroed extent at `base`. Address and size are multiples of the system's page size.
 * An auto back end falls back, giving its reasons to sh_debug; a named one works or fails.
 * `huge` is about the kernel's pool: auto uses it if it holds the whole extent, and require fails
 * otherwise. Usable in a constructor with the auto and mmap back ends. */
bool sh_shm_create(struct sh_shm *shm, enum sh_backend_choice backend,
                   enum sh_huge_pages_choice huge, void *base, size_t size, struct sh_error *error);

/* Makes an extent of private pages that are already in use, through XPMEM. They stay as they are.
 */
bool sh_shm_expose(struct sh_shm *shm, void *base, size_t size, struct sh_error *error);

/* Maps a neighbour's extent at `base`, which is aligned like the owner's. `fd` is a copy of the
 * owner's if key->needs_fd, and stays the caller's to close. */
bool sh_shm_attach(struct sh_shm *shm, const struct sh_shm_key *key, int fd, void *base,
                   struct sh_error *error);

/* Ends an extent or a mapping. Neighbours must no longer use an extent that its owner destroys. */
void sh_shm_destroy(struct sh_shm *shm);

/* The same, but leaves the memory in place: for globals. */
void sh_shm_abandon(struct sh_shm *shm);

/* The rest of the calls on an extent are its owner's. Ranges need no alignment. */

/* Makes sure that touching the range cannot raise SIGBUS, by committing it where space can run out:
 * posix, file and pool pages. Elsewhere it costs nothing. Keeps the contents. A failure may
 * leave a part committed, for sh_shm_release. */
bool sh_shm_secure(struct sh_shm *shm, size_t offset, size_t size, struct sh_error *error);

/* Whether it is such an extent. */
bool sh_shm_can_run_out(const struct sh_shm *shm);

/* Gives the whole pages (key.page_size) within the range back to the system. If it returns true,
 * they read as zero, and must be secured before their next use. False if pinned. */
bool sh_shm_release(struct sh_shm *shm, size_t offset, size_t size);

/* Commits the whole SH_HUGE_PAGEs within the range as huge pages, keeping the contents. Returns
 * whether they all are. Needs no pool and no administrator. A neighbour maps such a page whole at
 * its next touch. Before Linux 6.1 it can only advise the kernel, and returns whether it could. */
bool sh_shm_make_huge(struct sh_shm *shm, size_t offset, size_t size);

/* SH_HUGE_PAGE, or more where small pages are larger: 512 MiB with those of 64 KiB. */
size_t sh_transparent_page_size(void);

/* False where that is needless or sure to fail. */
bool sh_shm_may_become_huge(const struct sh_shm *shm);

/* Whether neighbours can expect to map dense memory of such an extent by huge pages. */
bool sh_shm_expects_huge(enum sh_backend_choice backend, enum sh_huge_pages_choice huge);

/* The bytes in memory, of the pages under a range that lies within one SH_HUGE_PAGE. */
size_t sh_shm_resident(const struct sh_shm *shm, size_t offset, size_t size);

/* Whether a few lines from `offset` on are known not to be all zero. It commits no page. */
bool sh_shm_is_written(const struct sh_shm *shm, size_t offset);

/* Calls `visit`, in rising order, for stretches of the range outside which all reads as zero: the
 * pages that any PE has touched or, where the system does not tell, all. It commits no page and
 * allocates nothing. sh_shm_make_huge must not run on them meanwhile. */
typedef void sh_shm_visitor(void *context, struct sh_range offsets);
void sh_shm_visit_touched(const struct sh_shm *shm, struct sh_range range, sh_shm_visitor *visit,
                          void *context);

/* Whether the back end has the library and the device that it needs, if any. */
bool sh_shm_available(enum sh_backend_choice backend, struct sh_error *error);

/* Creates and destroys an extent of one huge page's size, to show what a job would get. */
struct sh_shm_trial {
    enum sh_backend_choice backend;
    bool pooled;
    bool huge; /* from the pool, or by sh_shm_make_huge */
};
bool sh_shm_probe(enum sh_backend_choice backend, enum sh_huge_pages_choice huge,
                  struct sh_shm_trial *trial, struct sh_error *error);

/* The kernel's pool of SH_HUGE_PAGEs. Pages promised to a mapping are not available. */
struct sh_shm_pool {
    size_t total, available;
};
struct sh_shm_pool sh_shm_pool(void);

const char *sh_shm_backend_name(enum sh_backend_choice backend);

/* Where the file back end puts its files. */
const char *sh_shm_directory(void);

/* The verbs back end's device as "name:port", once it has been found available; else NULL. */
const char *sh_shm_device(void);

#endif
