/* A store to a global between its copy and the swap would be lost. Sanitizers may keep their own
 * state among the globals, so that stretch makes raw system calls, which they do not intercept. */
#include "memheap/remap.h"

#include "base/machine.h"
#include "memheap/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Unlike memcpy, this may cross ASan's red zones. Leaving zeros out spares untouched pages. */
__attribute__((no_sanitize("address", "thread"))) static void
copy_words(char *copy, struct sh_range all, struct sh_range part, bool with_zeros)
{
    volatile uint64_t *to = (volatile uint64_t *)(copy + (part.start - all.start));
    const volatile uint64_t *from = (const volatile uint64_t *)part.start;
    for (size_t i = 0, words = sh_range_size(part) / sizeof *to; i < words; i++) {
        uint64_t word = from[i];
        if (with_zeros || word)
            to[i] = word;
    }
}

/* Bits of /proc/self/pagemap. */
#define IN_USE (UINT64_C(3) << 62) /* present, or swapped out */
#define FROM_FILE (UINT64_C(1) << 61)

enum { BATCH = 512 };

/* Of initialised data, which must be read, pages that are still the file's are dropped as the copy
 * goes, so that they are never all resident. Without the page map, every page is read and kept. */
static void copy_batch(char *copy, const struct sh_image_data *data, struct sh_range batch,
                       int pagemap, size_t page)
{
    uint64_t entries[BATCH];
    size_t count = sh_range_size(batch) / page, bytes = count * sizeof *entries;
    bool known = syscall(SYS_pread64, pagemap, entries, bytes,
                         batch.start / page * sizeof *entries) == (long)bytes;
    bool is_as_in_file = known && count == BATCH && batch.end <= data->bss;
    for (size_t i = 0; i < count; i++) {
        struct sh_range one = {batch.start + i * page, batch.start + (i + 1) * page};
        if (!known || one.start < data->bss || entries[i] & IN_USE)
            copy_words(copy, data->pages, one, false);
        if (known && entries[i] & IN_USE && !(entries[i] & FROM_FILE))
            is_as_in_file = false;
    }
    if (is_as_in_file)
        syscall(SYS_madvise, batch.start, sh_range_size(batch), (long)MADV_DONTNEED);
}

/* Returns 0 or an error number. */
static int copy_and_swap(const struct sh_remap *remap, const struct sh_image_data *data)
{
    size_t page = sh_page_size();
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    char *copy = remap->shm.base + remap->lead;
    for (uintptr_t start = data->pages.start; start < data->pages.end; start += BATCH * page)
        copy_batch(copy, data,
                   (struct sh_range){start, sh_min(start + BATCH * page, data->pages.end)}, pagemap,
                   page);
    long mapped = syscall(SYS_mmap, data->pages.start, sh_range_size(data->pages),
                          (long)(PROT_READ | PROT_WRITE), (long)(MAP_SHARED | MAP_FIXED),
                          (long)remap->shm.fd, remap->lead);
    int failure = mapped == -1 ? errno : 0;

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pagemap >= 0)
        close(pagemap);
    return failure;
}

static bool fill(struct sh_remap *remap, const struct sh_image_data *data, struct sh_error *error)
{
    struct stat file;
    if (fstat(remap->shm.fd, &file) != 0)
        return sh_fail(error, "the %s back end cannot hold them",
                       sh_shm_backend_name(remap->shm.key.backend));
    remap->device = file.st_dev;
    remap->inode = file.st_ino;
    if (!sh_shm_secure(&remap->shm, remap->lead, sh_range_size(data->pages), error))
        return false;
    errno = copy_and_swap(remap, data);
    if (errno)
        return sh_fail(error, "cannot map shared memory over them: %m");
    madvise(remap->shm.base, remap->shm.key.size, MADV_DONTDUMP);
    if (sh_settings.huge_pages == SH_HUGE_PAGES_OFF) /* even where the system's policy is always */
        madvise((void *)data->pages.start, sh_range_size(data->pages), MADV_NOHUGEPAGE);
    return true;
}

bool sh_remap_share(struct sh_remap *remap, const struct sh_image_data *data, size_t lead,
                    struct sh_error *error)
{
    struct sh_remap made = {.shared = true, .pages = data->pages, .lead = lead};
    size_t size = made.lead + sh_range_size(data->pages);
    char *base = sh_reserve(size);
    if (!base)
        return sh_fail(error, "no %s of address space: %m", sh_size_text(size).text);
    if (sh_shm_create(&made.shm, SH_BACKEND_AUTO, SH_HUGE_PAGES_OFF, base, size, error)) {
        if (fill(&made, data, error)) {
            *remap = made;
            return true;
        }
        sh_shm_destroy(&made.shm);
    }
    sh_unreserve(base, size);
    return false;
}

bool sh_remap_has_descriptor(const struct sh_remap *remap)
{
    struct stat file;
    return syscall(SYS_fstat, remap->shm.fd, &file) == 0 && file.st_dev == remap->device &&
           file.st_ino == remap->inode;
}

struct snapshot {
    const struct sh_remap *remap;
    char *copy;
};

static void copy_run(void *context, struct sh_range run)
{
    const struct snapshot *snapshot = context;
    struct sh_range all = snapshot->remap->pages;
    uintptr_t origin = all.start - snapshot->remap->lead;
    /* With zeros, as valgrind would report the test of a word that the program never set. */
    copy_words(snapshot->copy, all, (struct sh_range){origin + run.start, origin + run.end}, true);
}

void *sh_remap_snapshot(const struct sh_remap *remap)
{
    size_t size = sh_range_size(remap->pages);
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    madvise(copy, size, MADV_NOHUGEPAGE); /* or each lone page may cost a huge one */
    struct sh_shm shm = remap->shm;
    if (!sh_remap_has_descriptor(remap))
        shm.fd = -1;
    sh_shm_visit_touched(&shm, (struct sh_range){remap->lead, remap->lead + size}, copy_run,
                         &(struct snapshot){remap, copy});
    return copy;
}

bool sh_remap_make_private(const struct sh_remap *remap, void *snapshot)
{
    size_t size = sh_range_size(remap->pages);
    return syscall(SYS_mremap, snapshot, size, size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                   remap->pages.start) != -1;
}

void sh_remap_forget(struct sh_remap *remap)
{
    if (sh_remap_has_descriptor(remap))
        close(remap->shm.fd);
    sh_unreserve(remap->shm.base, remap->shm.key.size);
    remap->shared = false;
}
