#include "memheap/globals.h"

#include "memheap/backing.h"
#include "memheap/density.h"
#include "memheap/fork_order.h"
#include "memheap/image.h"
#include "memheap/numa.h"
#include "memheap/remap.h"
#include "memheap/reserve.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(SH_IMAGE_MAX_DATA <= SH_MAX_EXTENTS, "each writable segment is an extent");

static struct sh_remap remaps[SH_IMAGE_MAX_DATA];
static struct sh_error why_private;

/* Several threads may fork at once. Neither these nor the way to them may call malloc, which is
 * locked by now, or lie among the globals, as this library's do when it is linked statically. */
static _Thread_local void **snapshots __attribute__((tls_model("initial-exec")));
enum { SNAPSHOTS_BYTES = SH_IMAGE_MAX_DATA * sizeof(void *) };

extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));

static bool executable_holds(void (*function)(void))
{
    return sh_image_holds_constant((const void *)function, 1);
}

/* These keep their state among the globals. Their fork handlers, if older than ours, would change
 * the parent's from the child. */
static void object_to_older_handlers(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (executable_holds(__asan_init) || executable_holds(__tsan_init))
        sh_die("fork", "a statically linked sanitizer cannot follow a fork of shared globals; "
                       "link the executable itself with libshmem, or use posix_spawn");
    if (executable_holds((void (*)(void))calloc) && !atomic_flag_test_and_set(&has_warned))
        sh_warn("fork", "the allocator within the executable may be damaged if other threads use "
                        "it now; link the executable itself with libshmem, or use posix_spawn");
}

/* The copy is made before the fork, because afterwards the parent goes on writing. */
static void before_fork(void)
{
    if (!sh_fork_order_is_innermost())
        object_to_older_handlers();
    snapshots =
        mmap(NULL, SNAPSHOTS_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sh_density_lock();
    for (size_t i = 0; snapshots != MAP_FAILED && i < SH_IMAGE_MAX_DATA; i++) {
        if (remaps[i].shared)
            snapshots[i] = sh_remap_snapshot(&remaps[i]);
    }
    sh_density_unlock();
}

static void after_fork_in_parent(void)
{
    if (snapshots == MAP_FAILED)
        return;
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (snapshots[i])
            sh_unreserve(snapshots[i], sh_range_size(remaps[i].pages));
    }
    sh_unreserve(snapshots, SNAPSHOTS_BYTES);
}

static void after_fork_in_child(void)
{
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (!remaps[i].shared || (snapshots != MAP_FAILED && snapshots[i] &&
                                  sh_remap_make_private(&remaps[i], snapshots[i])))
            continue;
        sh_warn("fork",
                "the child ends, as there is no room for its %s of globals; raise ulimit -v",
                sh_size_text(sh_range_size(remaps[i].pages)).text);
        _exit(127);
    }
    /* Only now is no store to a global the parent's too. */
    for (size_t i = 0; i < SH_IMAGE_MAX_DATA; i++) {
        if (remaps[i].shared)
            sh_remap_forget(&remaps[i]);
    }
    sh_density_reset_lock();
    sh_fail(&why_private, "this process was forked");
    if (snapshots != MAP_FAILED)
        sh_unreserve(snapshots, SNAPSHOTS_BYTES);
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
    static const struct sh_fork_handlers handlers = {before_fork, after_fork_in_parent,
                                                     after_fork_in_child};
    if (!sh_fork_order_install(&handlers))
        return sh_fail(reason, "there is no room for a fork handler");
    return true;
}

static enum sh_segment segment_of(const struct sh_image_data *data)
{
    return data->is_ordinary ? SH_SEGMENT_GLOBALS : SH_SEGMENT_MORE_GLOBALS;
}

static bool spans_huge_page(struct sh_range pages)
{
    return sh_range_size(sh_range_inward(pages, SH_HUGE_PAGE)) > 0;
}

/* How early an extent's memory starts, so that its huge pages line up with their addresses, here
 * and in a neighbour's window. A segment's first extent places that window, for all of them. */
static size_t lead_of(size_t index)
{
    const struct sh_image *image = sh_image();
    const struct sh_image_data *data = &image->data[index];
    uintptr_t earlier_end = 0;
    bool later_is_huge = false;
    for (size_t i = 0; i < image->data_count; i++) {
        if (segment_of(&image->data[i]) != segment_of(data))
            continue;
        if (i < index)
            earlier_end = image->data[i].pages.end;
        else
            later_is_huge |= spans_huge_page(image->data[i].pages);
    }
    size_t lead = data->pages.start % SH_HUGE_PAGE;
    bool is_wanted = earlier_end ? spans_huge_page(data->pages) : later_is_huge;
    return is_wanted && data->pages.start - lead >= earlier_end ? lead : 0;
}

/* With a priority, to come before the program's constructors also when linked statically. */
__attribute__((constructor(101))) static void share_globals(void)
{
    if (!may_remap(&why_private))
        return;
    for (size_t i = 0; i < sh_image()->data_count; i++)
        sh_remap_share(&remaps[i], &sh_image()->data[i], lead_of(i), &why_private);
}

static struct sh_backing backing_for(const struct sh_remap *remap, struct sh_range pages,
                                     uintptr_t segment_start)
{
    struct sh_backing backing = {.extent = {pages.start - segment_start, sh_range_size(pages)}};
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

static void watch_density(enum sh_segment segment)
{
    uintptr_t base = (uintptr_t)sh_space.own[segment].base;
    sh_density_start(segment, sh_space.own[segment].size);
    sh_density_lock();
    for (size_t i = 0; i < sh_extent_count(segment); i++) {
        struct sh_extent extent = sh_extent_at(segment, i);
        struct sh_range pages = {base + extent.offset, base + extent.offset + extent.size};
        struct sh_range whole = sh_range_inward(pages, SH_HUGE_PAGE);
        if (sh_range_size(whole) && sh_backing_at(segment, i)->shm.key.size)
            sh_density_watch(segment, (struct sh_range){whole.start - base, whole.end - base});
    }
    sh_density_unlock();
}

void sh_globals_start(void)
{
    const struct sh_image *image = sh_image();
    if (image->data_left_out)
        sh_die("shmem_init",
               "the executable has %zu writable segments; link it so that it has at most %d",
               image->data_count + image->data_left_out, SH_IMAGE_MAX_DATA);
    for (size_t i = 0; i < image->data_count; i++) {
        struct sh_range pages = image->data[i].pages;
        enum sh_segment segment = segment_of(&image->data[i]);
        if (sh_extent_count(segment))
            sh_space.has_gaps = true;
        else
            sh_space.own[segment].base = (char *)pages.start;
        struct sh_backing backing =
            backing_for(&remaps[i], pages, (uintptr_t)sh_space.own[segment].base);
        sh_backing_stage(segment, &backing);
        sh_backing_commit(segment);
        if (backing.shm.key.size)
            sh_numa_claim((void *)pages.start, sh_range_size(pages));
    }
    if (sh_settings.huge_pages != SH_HUGE_PAGES_OFF) {
        watch_density(SH_SEGMENT_GLOBALS);
        watch_density(SH_SEGMENT_MORE_GLOBALS);
    }
}

void sh_globals_stop(void)
{
    sh_density_stop(SH_SEGMENT_GLOBALS);
    sh_density_stop(SH_SEGMENT_MORE_GLOBALS);
    size_t extents[SH_SEGMENT_COUNT] = {0};
    for (size_t i = 0; i < sh_image()->data_count; i++) {
        enum sh_segment segment = segment_of(&sh_image()->data[i]);
        struct sh_shm *shm = &sh_backing_at(segment, extents[segment]++)->shm;
        if (!remaps[i].shared && shm->key.size)
            sh_shm_abandon(shm);
    }
    sh_backing_clear(SH_SEGMENT_GLOBALS);
    sh_backing_clear(SH_SEGMENT_MORE_GLOBALS);
}
