/* The pages of an extent: securing them, giving them back, and what the kernel offers. */
#include "sshmem/backend.h"

#include "base/machine.h"
#include "base/range.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#define POOL_DIRECTORY "/sys/kernel/mm/hugepages/hugepages-2048kB/"
#define POLICY_FILE "/sys/kernel/mm/transparent_hugepage/shmem_enabled"
#define UNIT_FILE "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"

struct range {
    char *start;
    size_t size;
};

static struct range pages_within(const char *start, size_t size, size_t page)
{
    uintptr_t first = sh_round_up((uintptr_t)start, page);
    uintptr_t end = sh_round_down((uintptr_t)start + size, page);
    return (struct range){(char *)first, end > first ? end - first : 0};
}

static struct range pages_around(const char *start, size_t size, size_t page)
{
    uintptr_t first = sh_round_down((uintptr_t)start, page);
    uintptr_t end = sh_round_up((uintptr_t)start + size, page);
    return (struct range){(char *)first, end - first};
}

struct line {
    char text[128];
};

/* Empty if the file cannot be read. */
static struct line read_line(const char *path)
{
    struct line line = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return line;
    if (read(fd, line.text, sizeof line.text - 1) < 0)
        line.text[0] = '\0';
    close(fd);
    return line;
}

static size_t read_count(const char *path)
{
    return strtoull(read_line(path).text, NULL, 10);
}

static enum sh_huge_policy read_policy(void)
{
    struct line line = read_line(POLICY_FILE);
    if (strstr(line.text, "[deny]") || prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return SH_HUGE_POLICY_DENY;
    if (!line.text[0] || strstr(line.text, "[never]"))
        return SH_HUGE_POLICY_NEVER;
    return strstr(line.text, "[advise]") ? SH_HUGE_POLICY_ADVISE : SH_HUGE_POLICY_ALWAYS;
}

enum sh_huge_policy sh_shared_huge_policy(void)
{
    static _Atomic int policy = -1;
    if (policy < 0)
        policy = (int)read_policy();
    return (enum sh_huge_policy)policy;
}

size_t sh_transparent_page_size(void)
{
    static atomic_size_t size;
    if (!size)
        size = sh_max(read_count(UNIT_FILE), SH_HUGE_PAGE);
    return size;
}

static bool can_collapse(void)
{
    static _Atomic int can = -1;
    if (can < 0)
        can = madvise(NULL, 0, MADV_COLLAPSE) == 0;
    return can;
}

/* Advice is the last resort, because it stays with the addresses, whatever block comes next. */
bool sh_relies_on_advice(const struct sh_shm *shm)
{
    return !can_collapse() &&
           (shm->backend->anonymous || sh_shared_huge_policy() == SH_HUGE_POLICY_ADVISE);
}

struct sh_shm_pool sh_shm_pool(void)
{
    size_t unused = read_count(POOL_DIRECTORY "free_hugepages");
    size_t promised = read_count(POOL_DIRECTORY "resv_hugepages");
    return (struct sh_shm_pool){
        .total = read_count(POOL_DIRECTORY "nr_hugepages"),
        .available = unused > promised ? unused - promised : 0,
    };
}

bool sh_fail_pool(size_t size, struct sh_error *error)
{
    struct sh_shm_pool pool = sh_shm_pool();
    return sh_fail(error,
                   "cannot have %s of huge pages: the pool has %zu pages available of %zu; "
                   "raise vm.nr_hugepages, or unset SYMHEAP_HUGE_PAGES",
                   sh_size_text(size).text, pool.available, pool.total);
}

/* Under strict accounting, a page of shared memory can be refused at its first touch. */
static bool overcommit_is_strict(void)
{
    static _Atomic int mode = -1;
    if (mode < 0)
        mode = (int)read_count("/proc/sys/vm/overcommit_memory");
    return mode == 2;
}

static bool can_populate(const struct sh_shm *shm)
{
    return madvise(shm->base, 0, MADV_POPULATE_WRITE) == 0;
}

/* In steps, because on tmpfs a signal undoes the whole call, and a profiler sends many. */
static bool allocate_in_file(const struct sh_shm *shm, struct range range)
{
    for (size_t done = 0; done < range.size;) {
        size_t step = range.size - done < SH_HUGE_PAGE ? range.size - done : SH_HUGE_PAGE;
        off_t offset = range.start - shm->base + (off_t)done;
        if (fallocate(shm->fd, 0, offset, (off_t)step) == 0)
            done += step;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool commit(const struct sh_shm *shm, struct range range)
{
    if (shm->fd >= 0) {
        if (allocate_in_file(shm, range))
            return true;
        if (errno != EOPNOTSUPP)
            return false;
    }
    /* This reports what a store would be killed for. Without it, nothing was ever released. */
    if (!can_populate(shm) || madvise(range.start, range.size, MADV_POPULATE_WRITE) == 0)
        return true;
    errno = errno == EFAULT ? ENOSPC : errno;
    return false;
}

bool sh_shm_can_run_out(const struct sh_shm *shm)
{
    return shm->backend->more_room || sh_is_pooled(shm) || overcommit_is_strict();
}

bool sh_shm_secure(struct sh_shm *shm, size_t offset, size_t size, struct sh_error *error)
{
    const struct sh_backend *backend = shm->backend;
    if (!sh_shm_can_run_out(shm))
        return true;
    struct range range = pages_around(shm->base + offset, size, shm->key.page_size);
    if (size == 0 || commit(shm, range))
        return true;
    if (sh_is_pooled(shm))
        return sh_fail_pool(range.size, error);
    return sh_fail(error, "%s back end: cannot secure %s: %m; %s", backend->name,
                   sh_size_text(size).text,
                   backend->more_room ? backend->more_room : "raise vm.overcommit_ratio");
}

bool sh_shm_release(struct sh_shm *shm, size_t offset, size_t size)
{
    bool could_not_secure_again = sh_is_pooled(shm) && shm->fd < 0 && !can_populate(shm);
    if (shm->pinned || could_not_secure_again)
        return false;
    struct range range = pages_within(shm->base + offset, size, shm->key.page_size);
    if (sh_relies_on_advice(shm))
        madvise(range.start, range.size, MADV_NOHUGEPAGE);
    int advice = shm->backend->anonymous ? MADV_DONTNEED : MADV_REMOVE;
    return madvise(range.start, range.size, advice) == 0;
}

bool sh_is_on_disk(const struct sh_shm *shm)
{
    struct statfs system;
    return shm->key.backend == SH_BACKEND_FILE &&
           (fstatfs(shm->fd, &system) != 0 || system.f_type != TMPFS_MAGIC);
}

bool sh_shm_may_become_huge(const struct sh_shm *shm)
{
    /* On a disk, committing a page also has it written out. */
    if (sh_is_pooled(shm) || shm->pinned || sh_is_on_disk(shm))
        return false;
    return sh_relies_on_advice(shm) ||
           (can_collapse() &&
            (shm->backend->anonymous || sh_shared_huge_policy() != SH_HUGE_POLICY_DENY));
}

bool sh_shared_memory_turns_huge(void)
{
    enum sh_huge_policy policy = sh_shared_huge_policy();
    return policy == SH_HUGE_POLICY_ALWAYS || (policy != SH_HUGE_POLICY_DENY && can_collapse());
}
