/* Binding on machines larger than the one that runs the tests. */
#include "launcher/binding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Each PE's CPUs, as "0-3 4-7", on 2 packages of 4 cores of 2 hardware threads. */
static void expect_plan(enum bind_choice choice, int npes, const char *expected)
{
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, "package:2 core:4 pu:2"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    struct binding *plan =
        binding_plan(topology, &(struct policy){.bind = choice, .bind_level = LEVEL_CORE}, npes);
    char text[256] = "";
    for (int pe = 0; pe < npes && plan[pe].set; pe++) {
        if (pe > 0)
            text[strlen(text)] = ' ';
        hwloc_bitmap_list_snprintf(text + strlen(text), sizeof text - strlen(text), plan[pe].set);
    }
    assert_string_equal(text, expected);
    binding_free(plan, npes);
    hwloc_topology_destroy(topology);
}

static void pes_share_out_whole_cores(void **state)
{
    (void)state;
    expect_plan(BIND_AUTO, 1, "0-15");
    expect_plan(BIND_AUTO, 2, "0-7 8-15");
    expect_plan(BIND_AUTO, 3, "0-3 4-9 10-15");
    expect_plan(BIND_AUTO, 8, "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
}

static void more_pes_than_cores_share_out_hardware_threads(void **state)
{
    (void)state;
    expect_plan(BIND_AUTO, 12, "0 1 2-3 4 5 6-7 8 9 10-11 12 13 14-15");
}

static void more_pes_than_hardware_threads_stay_unbound(void **state)
{
    (void)state;
    expect_plan(BIND_AUTO, 17, "");
}

static void core_gives_one_core_and_none_gives_none(void **state)
{
    (void)state;
    expect_plan(BIND_LEVEL, 2, "0-1 8-9");
    expect_plan(BIND_NONE, 2, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pes_share_out_whole_cores),
        cmocka_unit_test(more_pes_than_cores_share_out_hardware_threads),
        cmocka_unit_test(more_pes_than_hardware_threads_stay_unbound),
        cmocka_unit_test(core_gives_one_core_and_none_gives_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
