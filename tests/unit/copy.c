/* The copies against the C library's, at every distance and alignment that picks another path. */
#include "base/copy.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PAGE = 4096, SOURCE = 4 * PAGE, ROOM = 12 * PAGE };

static const size_t sizes[] = {0, 1, 31, 32, 33, 2047, 2048, 2049, 4096, 8191, 3 * PAGE - 40};
static char actual[ROOM], expected[ROOM];

static void fill(void)
{
    for (size_t i = 0; i < ROOM; i++)
        actual[i] = (char)(i % 251);
    memcpy(expected, actual, ROOM);
}

static void expect_move(size_t dest, size_t source, size_t bytes)
{
    fill();
    sh_copy(actual + dest, actual + source, bytes);
    memmove(expected + dest, expected + source, bytes);
    assert_int_equal(memcmp(actual, expected, ROOM), 0);
}

/* Apart, and overlapping from either side. */
static void a_copy_is_a_memmove(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
        for (size_t page = 0; page <= 8; page++)
            for (size_t ahead = 0; ahead <= 33; ahead++)
                expect_move(page * PAGE + size + ahead, SOURCE + size, sizes[size]);
}

static void both_destinations_get_every_byte_and_no_more(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        size_t first = size, second = 8 * PAGE + 3 * size, source = SOURCE + 2 * size;
        fill();
        sh_copy_twice(actual + first, actual + second, actual + source, sizes[size]);
        memcpy(expected + first, expected + source, sizes[size]);
        memcpy(expected + second, expected + source, sizes[size]);
        assert_memory_equal(actual, expected, ROOM);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_a_memmove),
        cmocka_unit_test(both_destinations_get_every_byte_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
