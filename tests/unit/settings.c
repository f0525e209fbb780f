#include "base/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct sh_error error;

static bool load(const char *name, const char *value)
{
    setenv(name, value, 1);
    bool good = sh_settings_load(&error);
    unsetenv(name);
    return good;
}

static void sizes_follow_the_specification(void **state)
{
    static const struct {
        const char *text;
        size_t bytes;
    } cases[] = {{"20m", 20971520}, {"3.1M", 3250586}, {".5m", 524288},           {"20kk", 20480},
                 {"0", 0},          {"1e3", 1000},     {" 2 GiB\r\n", 2147483648}};
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_true(load("SHMEM_SYMMETRIC_SIZE", cases[i].text));
        assert_true(sh_settings.symmetric_size.given);
        assert_int_equal(sh_settings.symmetric_size.bytes, cases[i].bytes);
    }
}

static void bad_values_are_quoted_with_a_remedy(void **state)
{
    static const char *const cases[][2] = {
        {"SHMEM_SYMMETRIC_SIZE", "-1"},  {"SHMEM_SYMMETRIC_SIZE", "lots"},
        {"SHMEM_SYMMETRIC_SIZE", "5x"},  {"SHMEM_SYMMETRIC_SIZE", "1,5g"},
        {"SMA_SYMMETRIC_SIZE", "1e30t"}, {"SYMHEAP_BACKEND", "mma"},
        {"SYMHEAP_PES_PER_NODE", "0"},   {"SYMHEAP_PES_PER_NODE", "2x"},
        {"SYMHEAP_BASE", "0x1001"},      {"SYMHEAP_BATCH", "maybe"},
        {"SYMHEAP_HANG_TIMEOUT", "5m"},  {"SYMHEAP_BASE", "0x3000001000"}};
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_false(load(cases[i][0], cases[i][1]));
        assert_non_null(strstr(error.text, cases[i][0]));
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_non_null(strstr(error.text, "; use "));
    }
}

static void case_and_blanks_do_not_matter(void **state)
{
    (void)state;
    assert_true(load("SYMHEAP_BACKEND", "\tSysV \r"));
    assert_int_equal(sh_settings.backend, SH_BACKEND_SYSV);
    assert_true(load("SYMHEAP_BATCH", " No"));
    assert_false(sh_settings.batch);
    assert_true(load("SYMHEAP_BATCH", " "));
    assert_true(sh_settings.batch);
    assert_true(load("SHMEM_VERSION", ""));
    assert_true(sh_settings.version);
}

static void standard_names_beat_their_aliases(void **state)
{
    (void)state;
    setenv("SMA_SYMMETRIC_SIZE", "1k", 1);
    assert_true(load("SHMEM_SYMMETRIC_SIZE", "2k"));
    assert_int_equal(sh_settings.symmetric_size.bytes, 2048);
    assert_true(load("SMA_INFO", "0"));
    assert_int_equal(sh_settings.symmetric_size.bytes, 1024);
    assert_true(sh_settings.info);
    unsetenv("SMA_SYMMETRIC_SIZE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_follow_the_specification),
                                       cmocka_unit_test(bad_values_are_quoted_with_a_remedy),
                                       cmocka_unit_test(case_and_blanks_do_not_matter),
                                       cmocka_unit_test(standard_names_beat_their_aliases)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
