/* The life of an extent, and the choice of its back end. */
#include "sshmem/backend.h"

#include "base/machine.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

static const struct sh_backend *const backends[] = {
    [SH_BACKEND_MMAP] = &sh_backend_mmap,   [SH_BACKEND_POSIX] = &sh_backend_posix,
    [SH_BACKEND_FILE] = &sh_backend_file,   [SH_BACKEND_SYSV] = &sh_backend_sysv,
    [SH_BACKEND_VERBS] = &sh_backend_verbs, [SH_BACKEND_XPMEM] = &sh_backend_xpmem,
};

/* posix precedes sysv because sharing globals takes a descriptor. A file may be on a disk. */
static const enum sh_backend_choice automatic_order[] = {SH_BACKEND_MMAP, SH_BACKEND_POSIX,
                                                         SH_BACKEND_SYSV, SH_BACKEND_FILE};

const char *sh_shm_backend_name(enum sh_backend_choice backend)
{
    return backend == SH_BACKEND_AUTO ? "auto" : backends[backend]->name;
}

static bool prepare(enum sh_backend_choice backend, struct sh_error *error)
{
    return !backends[backend]->prepare || backends[backend]->prepare(error);
}

static bool blame(enum sh_backend_choice backend, struct sh_error *error)
{
    return sh_fail(error, "%s back end: %s", sh_shm_backend_name(backend), error->text);
}

static void *reserve(void *base, size_t size)
{
    return mmap(base, size, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (base ? MAP_FIXED : 0), -1, 0);
}

static void forget(struct sh_shm *shm)
{
    if (shm->fd >= 0)
        close(shm->fd);
    *shm = (struct sh_shm){.fd = -1};
}

static void return_range(struct sh_shm *shm)
{
    reserve(shm->base, shm->key.size);
    forget(shm);
}

static struct sh_shm new_extent(enum sh_backend_choice backend, void *base, size_t size,
                                size_t page_size)
{
    return (struct sh_shm){
        .base = base,
        .key = {.size = size, .page_size = page_size, .backend = backend},
        .backend = backends[backend],
        .fd = -1,
        .owned = true,
    };
}

static bool create_as(struct sh_shm *shm, struct sh_shm wanted, struct sh_error *error)
{
    *shm = wanted;
    if (!shm->backend->create(shm, error)) {
        return_range(shm);
        return false;
    }
    if (sh_settings.huge_pages == SH_HUGE_PAGES_OFF) /* even where the system's policy is always */
        madvise(shm->base, shm->key.size, MADV_NOHUGEPAGE);
    return true;
}

static bool create_named(struct sh_shm *shm, enum sh_backend_choice backend,
                         enum sh_huge_pages_choice huge, void *base, size_t size,
                         struct sh_error *error)
{
    if (!prepare(backend, error))
        return false;
    bool aligned = ((uintptr_t)base | size) % SH_HUGE_PAGE == 0;
    if (huge == SH_HUGE_PAGES_REQUIRE && !aligned)
        return sh_fail(error,
                       "%zu bytes at %p are not whole huge pages; align SYMHEAP_BASE to 2 MiB",
                       size, base);
    if (huge != SH_HUGE_PAGES_OFF && aligned) {
        if (create_as(shm, new_extent(backend, base, size, SH_HUGE_PAGE), error))
            return true;
        if (huge == SH_HUGE_PAGES_REQUIRE)
            return false;
        sh_debug("%s back end: not using the huge page pool: %s", backends[backend]->name,
                 error->text);
    }
    return create_as(shm, new_extent(backend, base, size, sh_page_size()), error);
}

bool sh_shm_create(struct sh_shm *shm, enum sh_backend_choice backend,
                   enum sh_huge_pages_choice huge, void *base, size_t size, struct sh_error *error)
{
    *shm = (struct sh_shm){.fd = -1};
    if (backend != SH_BACKEND_AUTO)
        return create_named(shm, backend, huge, base, size, error) || blame(backend, error);

    struct sh_error later;
    for (size_t i = 0; i < sizeof automatic_order / sizeof *automatic_order; i++) {
        struct sh_error *reason = i == 0 ? error : &later;
        if (create_named(shm, automatic_order[i], huge, base, size, reason))
            return true;
        blame(automatic_order[i], reason);
        sh_debug("passing over the %s", reason->text);
    }
    if (huge == SH_HUGE_PAGES_REQUIRE) /* they all draw on the one pool */
        return false;
    return sh_fail(error, "%s (the other back ends failed too; SHMEM_DEBUG=1 says why)",
                   error->text);
}

bool sh_shm_expose(struct sh_shm *shm, void *base, size_t size, struct sh_error *error)
{
    *shm = new_extent(SH_BACKEND_XPMEM, base, size, sh_page_size());
    if (sh_shm_available(SH_BACKEND_XPMEM, error) && shm->backend->expose(shm, error))
        return true;
    *shm = (struct sh_shm){.fd = -1};
    return false;
}

bool sh_shm_attach(struct sh_shm *shm, const struct sh_shm_key *key, int fd, void *base,
                   struct sh_error *error)
{
    *shm = (struct sh_shm){.fd = -1};
    if (key->backend >= sizeof backends / sizeof(void *) || !backends[key->backend])
        return sh_fail(error, "a neighbour's key names no back end; run one version of Symheap");
    *shm = (struct sh_shm){.base = base, .key = *key, .backend = backends[key->backend], .fd = -1};
    if (!shm->backend->attach(shm, fd, error)) {
        return_range(shm);
        return blame(key->backend, error);
    }
    /* Otherwise every PE's core dump would hold, and first commit, the whole node's memory. */
    madvise(base, key->size, MADV_DONTDUMP);
    if (sh_settings.huge_pages == SH_HUGE_PAGES_OFF) /* a neighbour's touch may be the first */
        madvise(base, key->size, MADV_NOHUGEPAGE);
    return true;
}

static void finish(struct sh_shm *shm)
{
    if (shm->backend->finish)
        shm->backend->finish(shm);
}

void sh_shm_destroy(struct sh_shm *shm)
{
    if (!shm->base)
        return;
    finish(shm);
    return_range(shm);
}

void sh_shm_abandon(struct sh_shm *shm)
{
    if (!shm->base)
        return;
    finish(shm);
    forget(shm);
}

bool sh_shm_probe(enum sh_backend_choice backend, enum sh_huge_pages_choice huge,
                  struct sh_shm_trial *trial, struct sh_error *error)
{
    char *range = reserve(NULL, 2 * SH_HUGE_PAGE);
    if (range == MAP_FAILED)
        return sh_fail(error, "no address space is left; raise `ulimit -v`");
    struct sh_shm shm;
    char *base = range + (-(uintptr_t)range & (SH_HUGE_PAGE - 1));
    bool created = sh_shm_create(&shm, backend, huge, base, SH_HUGE_PAGE, error);
    if (created) {
        shm.pinned = false; /* nothing will use the registration */
        *trial = (struct sh_shm_trial){
            .backend = shm.key.backend,
            .pooled = sh_is_pooled(&shm),
            .huge = huge != SH_HUGE_PAGES_OFF && sh_shm_make_huge(&shm, 0, SH_HUGE_PAGE),
        };
    }
    sh_shm_destroy(&shm);
    munmap(range, 2 * SH_HUGE_PAGE);
    return created;
}

bool sh_shm_expects_huge(enum sh_backend_choice backend, enum sh_huge_pages_choice huge)
{
    if (huge == SH_HUGE_PAGES_OFF || backend == SH_BACKEND_XPMEM) /* which maps small pages */
        return false;
    if (huge == SH_HUGE_PAGES_REQUIRE)
        return true;
    struct statfs system;
    if (backend == SH_BACKEND_FILE && statfs(sh_shm_directory(), &system) == 0 &&
        system.f_type != TMPFS_MAGIC)
        return (uint32_t)system.f_type == HUGETLBFS_MAGIC;
    return sh_shared_memory_turns_huge();
}

bool sh_shm_available(enum sh_backend_choice backend, struct sh_error *error)
{
    return backend == SH_BACKEND_AUTO || prepare(backend, error) || blame(backend, error);
}
