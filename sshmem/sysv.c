/* The sysv back end. Linux lets a segment be attached after it is marked for removal, so it is
 * marked as soon as its owner holds it, and goes with the last process that does. */
#include "sshmem/backend.h"

#include "base/machine.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

/* In another IPC namespace the same id names another segment, or none. */
static uint64_t ipc_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/ipc", &status) == 0 ? status.st_ino : 0;
}

static bool fail_shmget(const struct sh_shm *shm, struct sh_error *error)
{
    const char *remedy = "choose another SYMHEAP_BACKEND";
    if (errno == ENOMEM && sh_is_pooled(shm))
        return sh_fail_pool(shm->key.size, error);
    if (errno == EPERM && sh_is_pooled(shm))
        remedy = "huge pages need membership of vm.hugetlb_shm_group, or SYMHEAP_BACKEND=mmap";
    else if (errno == ENOSPC)
        remedy = "raise kernel.shmmni or kernel.shmall, or remove stale segments (ipcs -m)";
    else if (errno == EINVAL)
        remedy = "raise kernel.shmmax";
    return sh_fail(error, "shmget of %s failed: %m; %s", sh_size_text(shm->key.size).text, remedy);
}

static bool map_segment(struct sh_shm *shm, struct sh_error *error)
{
    if (shmat((int)shm->key.id, shm->base, SHM_REMAP) != (void *)-1)
        return true;
    return sh_fail(error, "shmat of %s at %p failed: %m; choose another SYMHEAP_BACKEND",
                   sh_size_text(shm->key.size).text, (void *)shm->base);
}

/* valgrind drops SHM_HUGETLB and reports success. A mapping of the pool's pages cannot be split. */
static bool really_is_pooled(const struct sh_shm *shm)
{
    return madvise(shm->base, sh_page_size(), MADV_DONTDUMP) != 0;
}

static bool create_segment(struct sh_shm *shm, struct sh_error *error)
{
    shm->key.scope = ipc_namespace();
    int pages = sh_is_pooled(shm) ? SHM_HUGETLB | SH_HUGE_PAGE_FLAG : SHM_NORESERVE;
    int id = shmget(IPC_PRIVATE, shm->key.size, IPC_CREAT | S_IRUSR | S_IWUSR | pages);
    if (id < 0)
        return fail_shmget(shm, error);
    shm->key.id = (uint64_t)id;
    bool mapped = map_segment(shm, error);
    shmctl(id, IPC_RMID, NULL);
    if (mapped && sh_is_pooled(shm) && !really_is_pooled(shm))
        return sh_fail(error, "shmget ignored SHM_HUGETLB; use SYMHEAP_BACKEND=mmap");
    return mapped;
}

static bool attach_segment(struct sh_shm *shm, int fd, struct sh_error *error)
{
    (void)fd;
    struct shmid_ds segment; /* shmat takes no size, and a larger one would overrun the range */
    if (shm->key.scope != ipc_namespace() || shmctl((int)shm->key.id, IPC_STAT, &segment) != 0 ||
        segment.shm_segsz != shm->key.size)
        return sh_fail(error, "a neighbour's segment is not visible here; run the PEs as one user "
                              "in one IPC namespace, or use SYMHEAP_BACKEND=mmap");
    return map_segment(shm, error);
}

const struct sh_backend sh_backend_sysv = {
    .name = "sysv",
    .create = create_segment,
    .attach = attach_segment,
};
