/* Heaps, pinning and the handover of descriptors, in a job of one PE. */
#include "memheap/density.h"
#include "memheap/handover.h"
#include "memheap/heap.h"
#include "memheap/regions.h"
#include "memheap/segments.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define LARGE (40 * SH_MIB)

static void exchange(void) {}

static void agree_max(const char *routine, uint64_t *values, size_t count)
{
    (void)routine, (void)values, (void)count;
}

static const struct sh_job job = {
    .npes = 1,
    .node_pes = (const int[]){0},
    .node_size = 1,
    .host_size = 1,
    .exchange_on_host = exchange,
    .agree_max = agree_max,
};

static struct sh_heap heap;

static int start(void **state)
{
    (void)state;
    sh_settings = (struct sh_settings){.huge_pages = SH_HUGE_PAGES_OFF};
    sh_segments_start(&job, 1);
    sh_heap_start(&heap, &job, sh_heap_plan_from_settings());
    return 0;
}

static int stop(void **state)
{
    (void)state;
    sh_heap_stop(&heap);
    sh_segments_stop();
    return 0;
}

static void *pin(void *done)
{
    sh_extent_pin(SH_SEGMENT_HEAP, (struct sh_range){0, SH_HUGE_PAGE});
    atomic_store((atomic_bool *)done, true);
    return NULL;
}

/* It replaces pages, so it must not run while another thread asks which are touched. */
static void pinning_waits_for_a_copy(void **state)
{
    (void)state;
    atomic_bool done = false;
    pthread_t thread;
    sh_density_lock();
    assert_int_equal(pthread_create(&thread, NULL, pin, &done), 0);
    while (!done && !sh_regions_are_wanted())
        usleep(100);
    bool was_early = done;
    sh_density_unlock();
    pthread_join(thread, NULL);
    assert_false(was_early);
}

static void only_unpinned_pages_are_given_back(void **state)
{
    (void)state;
    char *block = sh_heap_allocate(&heap, "test", LARGE, 0, false);
    assert_int_equal(sh_extent_count(SH_SEGMENT_HEAP), 2);
    size_t start = sh_extent_at(SH_SEGMENT_HEAP, 1).offset + SH_HUGE_PAGE;
    struct sh_range offsets = {start, start + SH_HUGE_PAGE};
    char *pinned = sh_space.own[SH_SEGMENT_HEAP].base + start;
    assert_int_equal(sh_extent_resident(SH_SEGMENT_HEAP, offsets), 0);
    memset(block, 1, LARGE);
    assert_int_equal(sh_extent_resident(SH_SEGMENT_HEAP, offsets), SH_HUGE_PAGE);
    sh_extent_pin(SH_SEGMENT_HEAP, offsets);
    sh_heap_free(&heap, "test", block);
    assert_int_equal(pinned[-1] + pinned[SH_HUGE_PAGE], 0);
    assert_int_equal(pinned[0] + pinned[SH_HUGE_PAGE - 1], 2);

    assert_ptr_equal(sh_heap_allocate(&heap, "test", LARGE, 0, true), block);
    assert_int_equal(pinned[0], 0);
}

static void two_heaps_share_nothing(void **state)
{
    (void)state;
    struct sh_heap second;
    struct sh_heap_plan plan = {.segment = SH_SEGMENT_MORE_GLOBALS, /* which this program lacks */
                                .size = {.given = true, .bytes = 2 * LARGE},
                                .backend = SH_BACKEND_SYSV,
                                .huge_pages = SH_HUGE_PAGES_OFF};
    assert_int_equal(sh_extent_count(plan.segment), 0);
    sh_heap_start(&second, &job, plan);
    char *first_block = sh_heap_allocate(&heap, "test", LARGE, 0, false);
    char *second_block = sh_heap_allocate(&second, "test", LARGE, 0, false);
    first_block[0] = 1;
    second_block[0] = 2;
    assert_string_equal(sh_heap_info(&second).backend, "sysv");
    assert_string_equal(sh_heap_info(&heap).backend, "mmap");

    sh_heap_free(&heap, "test", first_block);
    assert_int_equal(sh_heap_info(&heap).used, 0);
    assert_int_equal(sh_heap_info(&second).used, LARGE);
    assert_int_equal(second_block[0], 2);
    assert_null(sh_heap_allocate(&second, "test", 2 * LARGE, 0, false));
    sh_heap_stop(&second);
    assert_non_null(sh_heap_allocate(&heap, "test", 2 * LARGE, 0, false));
}

static bool is_handed_over(const struct sh_contact *contact, size_t index)
{
    struct sh_offer offer;
    struct sh_error error;
    int fd;
    bool fetched = sh_handover_borrow(contact, SH_SEGMENT_HEAP, index, &offer, &fd, &error);
    assert_int_equal(fetched, fd >= 0);
    if (fetched)
        close(fd);
    return fetched;
}

static void a_descriptor_needs_the_secret_and_an_extent(void **state)
{
    (void)state;
    struct sh_contact contact = sh_depot_start(0), mistaken = contact;
    mistaken.secret[1]++;
    assert_false(is_handed_over(&mistaken, 0));
    assert_false(is_handed_over(&contact, 1));
    assert_true(is_handed_over(&contact, 0));
    sh_depot_stop();
    assert_false(is_handed_over(&contact, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pinning_waits_for_a_copy, start, stop),
        cmocka_unit_test_setup_teardown(only_unpinned_pages_are_given_back, start, stop),
        cmocka_unit_test_setup_teardown(two_heaps_share_nothing, start, stop),
        cmocka_unit_test_setup_teardown(a_descriptor_needs_the_secret_and_an_extent, start, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
