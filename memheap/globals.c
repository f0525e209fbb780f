#include "memheap/globals.h"

#include "memheap/backing.h"
#include "memheap/budget.h"
#include "memheap/image.h"
#include "memheap/numa.h"
#include "memheap/remap.h"
#include "memheap/reserve.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static const enum sh_segment segments[SH_IMAGE_MAX_DATA] = {SH_SEGMENT_GLOBALS,
                                                            SH_SEGMENT_MORE_GLOBALS};

static struct sh_remap remaps[SH_IMAGE_MAX_DATA];
static struct sh_error why_private;

/* Several threads may fork at once. */
static _Thread_local void *snapshots[SH_IMAGE_MAX_DATA];

extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));

/* Such a runtime keeps its state among the globals, and its fork handler, which is older than
 * ours, would change the parent's from the child. */
static bool executable_holds_sanitizer(void)
{
    return sh_space_is_constant((const void *)__asan_init, 1) ||
           sh_space_is_constant((const void *)__tsan_init, 1);
}

/* The copy is made before the fork, because afterwards the parent goes on writing. */
static void before_fork(void)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (!remaps[i].shared)
            continue;
        if (executable_holds_sanitizer())
            sh_die("fork", "a statically linked sanitizer cannot follow a fork of shared globals; "
                           "link with -shared-libsan, or use posix_spawn");
        snapshots[i] = sh_remap_snapshot(&remaps[i]);
    }
}

static void after_fork_in_parent(void)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (remaps[i].shared && snapshots[i])
            sh_unreserve(snapshots[i], sh_range_size(remaps[i].pages));
    }
}

static void after_fork_in_child(void)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (!remaps[i].shared)
            continue;
        if (!snapshots[i] || !sh_remap_make_private(&remaps[i], snapshots[i])) {
            sh_warn("fork",
                    "the child ends, as there is no room for its %s of globals; raise "
                    "ulimit -v",
                    sh_size_text(sh_range_size(remaps[i].pages)).text);
            _exit(127);
        }
        sh_fail(&why_private, "this process was forked");
    }
}

static bool is_only_thread(void)
{
    struct stat tasks; /* a folder has two links, and one more for each folder in it */
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static bool may_remap(struct sh_error *reason)
{
    struct sh_error reported_by_init;
    if (sh_settings_load(&reported_by_init) && sh_settings.backend == SH_BACKEND_XPMEM)
        return sh_fail(reason, "XPMEM was to expose them");
    if (sh_image()->holds_libc)
        return sh_fail(reason, "the C library is linked statically");
    if (!is_only_thread())
        return sh_fail(reason, "other threads ran when the library was loaded, or /proc is absent");
    /* Registered this early, the child's handler runs before the program's own. */
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        return sh_fail(reason, "there is no room for a fork handler");
    return true;
}

/* With a priority, to come before the program's constructors also when linked statically. */
__attribute__((constructor(101))) static void share_globals(void)
{
    if (!may_remap(&why_private))
        return;
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        const struct sh_image_data *data = &sh_image()->data[i];
        if (sh_range_size(data->pages))
            sh_remap_share(&remaps[i], data, &why_private);
    }
}

static struct sh_backing backing_for(const struct sh_remap *remap, struct sh_range pages)
{
    struct sh_backing backing = {.extent.size = sh_range_size(pages)};
    struct sh_error error;
    if (remap->shared && !sh_remap_has_descriptor(remap)) {
        sh_debug("globals stay private: the program closed their descriptor");
    } else if (remap->shared) {
        backing.shm = remap->shm;
        backing.lead = remap->lead;
    } else if (sh_settings.backend != SH_BACKEND_XPMEM) {
        sh_debug("globals stay private: %s", why_private.text);
    } else if (!sh_shm_expose(&backing.shm, (void *)pages.start, backing.extent.size, &error)) {
        sh_die("shmem_init", "%s", error.text);
    }
    return backing;
}

static void make_huge(enum sh_segment segment, struct sh_range pages)
{
    struct sh_range whole = sh_range_inward(pages, SH_HUGE_PAGE);
    if (!sh_range_size(whole))
        return;
    struct sh_range offsets = {whole.start - pages.start, whole.end - pages.start};
    if (!sh_backing_make_huge(segment, offsets))
        sh_debug("some globals stay on small pages");
}

void sh_globals_start(const struct sh_job *job)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        struct sh_range pages = sh_image()->data[i].pages;
        size_t size = sh_range_size(pages);
        if (!size)
            continue;
        struct sh_backing backing = backing_for(&remaps[i], pages);
        sh_space.own[segments[i]].base = (char *)pages.start;
        sh_backing_stage(segments[i], &backing);
        sh_backing_commit(segments[i]);
        if (!backing.shm.key.size)
            continue;
        sh_numa_claim((void *)pages.start, size);
        if (sh_budget_allows_huge(sh_budget_share(job), size, size, true))
            make_huge(segments[i], pages);
    }
}

void sh_globals_stop(void)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (!sh_extent_count(segments[i]))
            continue;
        struct sh_shm *shm = &sh_backing_at(segments[i], 0)->shm;
        if (!remaps[i].shared && shm->key.size)
            sh_shm_abandon(shm);
        sh_backing_clear(segments[i]);
    }
}
