/* The placements that PMI launchers describe. */
#include "runtime/job/pmi_hosts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void expect_host(const char *mapping, int me, int npes, const char *expected)
{
    int count = 0, *pes = sh_pmi_host_pes(mapping, me, npes, &count);
    char found[100] = "";
    for (int i = 0; pes && i < count; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), i ? " %d" : "%d", pes[i]);
    free(pes);
    assert_string_equal(found, expected);
}

static void blocks_deal_out_pes(void **state)
{
    (void)state;
    expect_host("(vector,(0,1,1))", 2, 3, "0 1 2");
    expect_host("(vector,(0,2,2))", 3, 4, "2 3");
    expect_host("(vector,(0,2,2))", 0, 7, "0 1 4 5");
    expect_host("(vector,(0,1,3),(1,2,1))", 4, 5, "4");
    expect_host("(vector,(0,3,1),(1,1,1))", 1, 4, "1 3");
    expect_host("(vector,(0,2147483647,2147483647))", 1, 2, "0 1");
}

static void other_texts_give_nothing(void **state)
{
    (void)state;
    const char *texts[] = {"",
                           "(vector)",
                           "(vector,(0,0,1))",
                           "(vector,(0,1,0))",
                           "(vector,(-1,1,1))",
                           "(vector,(0,1,1),(1,",
                           "(vector,(0,1,1)",
                           "(vector,(0,1,99999999999999999999))"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        expect_host(texts[i], 0, 2, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_deal_out_pes),
                                       cmocka_unit_test(other_texts_give_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
