/* The contract of sshmem.h, on each back end that this machine has.
 *
 *   sshmem [BACKEND...]    the named back ends must be there; by default, absent ones are skipped
 */
#include "sshmem/sshmem.h"
#include "tests/backends/smaps.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (2 * SH_HUGE_PAGE)
#define ROOM (4 * SIZE)

static enum sh_backend_choice backend;
static char *mapping, *range; /* reserved; `range` is aligned to huge pages */
static size_t page, descriptors_before;
static struct sh_error error;

/* Counts them all, or those that an executed program would inherit. */
static size_t count_descriptors(bool inherited)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        count += entry->d_name[0] != '.' && !(inherited && fcntl(fd, F_GETFD) & FD_CLOEXEC);
    }
    closedir(directory);
    return count;
}

static bool all_are(const char *bytes, size_t size, char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static int reserve_range(void **state)
{
    (void)state;
    mapping = mmap(NULL, ROOM + SH_HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    range = mapping + (-(uintptr_t)mapping & (SH_HUGE_PAGE - 1));
    descriptors_before = count_descriptors(false);
    return mapping == MAP_FAILED;
}

static int nothing_is_left(void **state)
{
    (void)state;
    munmap(mapping, ROOM + SH_HUGE_PAGE);
    assert_int_equal(count_descriptors(false), descriptors_before);
    return 0;
}

static void succeed(bool success)
{
    if (!success)
        fail_msg("%s", error.text);
}

static struct sh_shm create(char *base, size_t size)
{
    struct sh_shm shm;
    succeed(sh_shm_create(&shm, backend, SH_HUGE_PAGES_OFF, base, size, &error));
    succeed(sh_shm_secure(&shm, 0, size, &error));
    return shm;
}

static struct sh_shm attach(const struct sh_shm *owner, char *base)
{
    struct sh_shm shm;
    succeed(sh_shm_attach(&shm, &owner->key, owner->fd, base, &error));
    return shm;
}

static void starts_zeroed_and_stays_within_its_range(void **state)
{
    (void)state;
    struct sh_shm shm = create(range + page, 3 * page);
    assert_ptr_equal(shm.base, range + page);
    assert_int_equal(shm.key.backend, backend);
    assert_int_equal(shm.key.page_size, page);
    assert_int_equal(shm.key.needs_fd, shm.fd >= 0);
    assert_true(all_are(shm.base, 3 * page, 0));
    assert_string_equal(smaps_of(range, 1).permissions, "---p");
    assert_string_equal(smaps_of(range + 4 * page, 1).permissions, "---p");
    sh_shm_destroy(&shm);
    assert_string_equal(smaps_of(range + page, 1).permissions, "---p");
}

/* The child drops what it inherited, so it can reach the extent only by the key. */
static void another_process_attaches_by_the_key(void **state)
{
    (void)state;
    struct sh_shm shm = create(range, SIZE), view;
    memset(range, 'o', SIZE);
    pid_t child = fork();
    if (child == 0) {
        munmap(range, SIZE);
        if (!sh_shm_attach(&view, &shm.key, shm.fd, range + SIZE, &error))
            _exit(2);
        close(shm.fd);
        bool seen = all_are(view.base, SIZE, 'o');
        memset(view.base, 'n', SIZE);
        sh_shm_destroy(&view);
        _exit(!seen);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(all_are(range, SIZE, 'n'));
    sh_shm_destroy(&shm);
}

static void adjacent_extents_read_as_one(void **state)
{
    (void)state;
    struct sh_shm first = create(range, SIZE), first_view = attach(&first, range + 2 * SIZE);
    memset(range, 'a', SIZE);
    struct sh_shm second = create(range + SIZE, SIZE);
    struct sh_shm second_view = attach(&second, range + 3 * SIZE);
    memset(first_view.base + SIZE - 5, 'b', 10);
    assert_true(all_are(range, SIZE - 5, 'a') && all_are(range + SIZE - 5, 10, 'b'));
    sh_shm_destroy(&first_view);
    sh_shm_destroy(&second_view);
    assert_string_equal(smaps_of(range + 2 * SIZE, 1).permissions, "---p");
    assert_true(all_are(range + SIZE - 5, 10, 'b'));
    sh_shm_destroy(&first);
    sh_shm_destroy(&second);
}

static void release_takes_whole_pages_unless_pinned(void **state)
{
    (void)state;
    struct sh_shm shm = create(range, SIZE), view = attach(&shm, range + SIZE);
    memset(view.base, 'x', SIZE);
    assert_true(all_are(range, SIZE, 'x'));
    assert_int_equal(shm.pinned, backend == SH_BACKEND_VERBS);
    if (!shm.pinned) {
        assert_true(sh_shm_release(&shm, 1, SIZE - 2));
        assert_true(smaps_of(range, SIZE).resident <= 2 * page);
        succeed(sh_shm_secure(&shm, 1, SIZE - 2, &error));
        assert_true(all_are(view.base + page, SIZE - 2 * page, 0));
        assert_true(all_are(range, page, 'x') && all_are(range + SIZE - page, page, 'x'));
        memset(range, 'x', SIZE);
    }
    shm.pinned = true;
    assert_false(sh_shm_release(&shm, 0, SIZE));
    assert_false(sh_shm_make_huge(&shm, 0, SIZE));
    assert_true(all_are(view.base, SIZE, 'x'));
    sh_shm_destroy(&view);
    sh_shm_destroy(&shm);
}

static void only_what_can_run_out_is_committed_by_securing(void **state)
{
    (void)state;
    struct sh_shm shm = create(range, SIZE);
    struct stat file;
    if (backend == SH_BACKEND_POSIX || backend == SH_BACKEND_FILE) {
        assert_int_equal(fstat(shm.fd, &file), 0);
        assert_true((size_t)file.st_blocks * 512 >= SIZE);
    } else {
        assert_int_equal(smaps_of(range, SIZE).resident, shm.pinned ? SIZE : 0);
    }
    sh_shm_destroy(&shm);
}

static void making_huge_keeps_the_contents_and_tells_the_truth(void **state)
{
    (void)state;
    struct sh_shm shm = create(range, SIZE), view = attach(&shm, range + SIZE);
    memset(view.base + page, 'h', page);
    bool huge = sh_shm_make_huge(&shm, 0, SIZE);
    assert_true(all_are(range + page, page, 'h'));
    assert_true(all_are(range + 2 * page, SIZE - 2 * page, 0));
    if (huge)
        assert_int_equal(smaps_of(range, SIZE).transparent, SIZE);
    range[page] = 'i';
    assert_int_equal(view.base[page], 'i');
    sh_shm_destroy(&view);
    sh_shm_destroy(&shm);
}

static void is_private_nameless_and_closed_on_exec(void **state)
{
    (void)state;
    size_t inherited = count_descriptors(true);
    struct sh_shm shm = create(range, SIZE);
    assert_int_equal(count_descriptors(true), inherited);
    if (shm.key.needs_fd) {
        struct stat file;
        assert_int_equal(fstat(shm.fd, &file), 0);
        assert_int_equal(file.st_mode & 077, 0);
        assert_int_equal(file.st_nlink, 0);
    } else if (backend == SH_BACKEND_SYSV) {
        struct shmid_ds segment;
        assert_int_equal(shmctl((int)shm.key.id, IPC_STAT, &segment), 0);
        assert_int_equal(segment.shm_perm.mode & (SHM_DEST | 077), SHM_DEST);
    }
    sh_shm_destroy(&shm);
}

static void never_takes_a_closed_standard_stream(void **state)
{
    (void)state;
    int saved = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    struct sh_shm shm = create(range, SIZE);
    int fd = shm.fd;
    sh_shm_destroy(&shm);
    dup2(saved, STDIN_FILENO);
    close(saved);
    assert_int_not_equal(fd, STDIN_FILENO);
}

static void a_stale_key_fails_and_keeps_the_reservation(void **state)
{
    (void)state;
    struct sh_shm shm = create(range, SIZE), view;
    struct sh_shm_key key = shm.key;
    sh_shm_destroy(&shm);
    assert_false(sh_shm_attach(&view, &key, -1, range, &error));
    assert_non_null(strstr(error.text, sh_shm_backend_name(backend)));
    assert_string_equal(smaps_of(range, 1).permissions, "---p");
}

/* As globals do. Under xpmem they are also in use before they become an extent. */
static void memory_outlives_an_abandoned_extent(void **state)
{
    (void)state;
    struct sh_shm shm;
    if (backend == SH_BACKEND_XPMEM) {
        assert_int_equal(mprotect(range, SIZE, PROT_READ | PROT_WRITE), 0);
        memset(range, 'g', SIZE);
        succeed(sh_shm_expose(&shm, range, SIZE, &error));
    } else {
        shm = create(range, SIZE);
        memset(range, 'g', SIZE);
    }
    struct sh_shm view = attach(&shm, range + SIZE);
    view.base[SIZE - 1] = 'v';
    sh_shm_destroy(&view);
    sh_shm_abandon(&shm);
    assert_true(all_are(range, SIZE - 1, 'g') && range[SIZE - 1] == 'v');
}

static void auto_falls_back_and_a_named_back_end_does_not(void **state)
{
    (void)state;
    struct rlimit saved;
    getrlimit(RLIMIT_FSIZE, &saved);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SIZE / 2, saved.rlim_max});
    struct sh_shm shm;
    struct sh_error named_error;
    bool named = sh_shm_create(&shm, SH_BACKEND_MMAP, SH_HUGE_PAGES_OFF, range, SIZE, &named_error);
    bool automatic = sh_shm_create(&shm, SH_BACKEND_AUTO, SH_HUGE_PAGES_OFF, range, SIZE, &error);
    setrlimit(RLIMIT_FSIZE, &saved);
    assert_false(named);
    assert_non_null(strstr(named_error.text, "ulimit -f"));
    succeed(automatic);
    assert_int_equal(shm.key.backend, SH_BACKEND_SYSV);
    sh_shm_destroy(&shm);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reserve_range, nothing_is_left)

static int test_backend(bool required)
{
    const struct CMUnitTest contract[] = {
        TEST(starts_zeroed_and_stays_within_its_range),
        TEST(another_process_attaches_by_the_key),
        TEST(adjacent_extents_read_as_one),
        TEST(release_takes_whole_pages_unless_pinned),
        TEST(only_what_can_run_out_is_committed_by_securing),
        TEST(making_huge_keeps_the_contents_and_tells_the_truth),
        TEST(is_private_nameless_and_closed_on_exec),
        TEST(never_takes_a_closed_standard_stream),
        TEST(a_stale_key_fails_and_keeps_the_reservation),
        TEST(memory_outlives_an_abandoned_extent),
    };
    struct sh_shm_trial trial; /* probing also opens the descriptors that a back end keeps */
    if (!sh_shm_probe(backend, SH_HUGE_PAGES_OFF, &trial, &error)) {
        printf("%s the %s\n", required ? "cannot test" : "skipping", error.text);
        return required;
    }
    printf("the %s back end\n", sh_shm_backend_name(backend));
    return cmocka_run_group_tests(contract, NULL, NULL);
}

int main(int argc, char **argv)
{
    page = (size_t)sysconf(_SC_PAGESIZE);
    const struct CMUnitTest choice[] = {TEST(auto_falls_back_and_a_named_back_end_does_not)};
    int failures = cmocka_run_group_tests(choice, NULL, NULL);
    for (backend = SH_BACKEND_MMAP; backend <= SH_BACKEND_XPMEM; backend++) {
        bool named = false;
        for (int i = 1; i < argc; i++)
            named |= strcmp(argv[i], sh_shm_backend_name(backend)) == 0;
        if (named || argc == 1)
            failures += test_backend(named || backend < SH_BACKEND_VERBS);
    }
    return failures != 0;
}
