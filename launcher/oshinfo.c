/* oshinfo: what this machine offers a job, what the job would choose, and every setting.
 * Each answer about memory comes from trying, with the library's own code. */
#include "config.h"

#include "base/machine.h"
#include "launcher/support.h"
#include "sshmem/cuda_extent.h"
#include "sshmem/sshmem.h"
#include "transports/engine/net.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static SH_PRINTF(2) void row(const char *label, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("  %-15s %s\n", label, text);
}

static void text_row(const char *label, const char *text)
{
    row(label, "%s", text);
}

/* The reason without the back end's name, which the row already has. */
static const char *reason_of(const struct sh_error *error)
{
    const char *end_of_name = strstr(error->text, "back end: ");
    return end_of_name ? end_of_name + strlen("back end: ") : error->text;
}

static const char *pages_of(const struct sh_shm_trial *trial)
{
    if (trial->pooled)
        return "huge pages from the pool";
    return trial->huge ? "transparent huge pages" : "small pages";
}

static void show_room(const char *label, const char *directory, const char *pages)
{
    struct statvfs space;
    if (statvfs(directory, &space) == 0 && space.f_blocks > 0)
        row(label, "yes, on %s; %s has %s free", pages, directory,
            sh_size_text(space.f_bavail * space.f_frsize).text);
    else
        row(label, "yes, on %s, in %s", pages, directory);
}

static void show_backend(enum sh_backend_choice backend)
{
    const char *name = sh_shm_backend_name(backend);
    struct sh_shm_trial trial;
    struct sh_error error;
    if (!sh_shm_probe(backend, sh_settings.huge_pages, &trial, &error))
        row(name, "no: %s", reason_of(&error));
    else if (backend == SH_BACKEND_POSIX)
        show_room(name, "/dev/shm", pages_of(&trial));
    else if (backend == SH_BACKEND_FILE)
        show_room(name, sh_shm_directory(), pages_of(&trial));
    else if (backend == SH_BACKEND_VERBS)
        row(name, "yes, on %s, registered with %s", pages_of(&trial), sh_shm_device());
    else
        row(name, "yes, on %s", pages_of(&trial));
}

static void show_cuda(void)
{
    struct sh_error error;
    struct sh_cu_handle key;
    char *extent = sh_cuda_open(&error) ? sh_cuda_create(SH_CUDA_GRAIN, &key, &error) : NULL;
    if (extent) {
        text_row("cuda", "yes, for SHMEMX_MALLOC_DEVICE");
        sh_cuda_destroy(extent);
    } else {
        row("cuda", "no: %s", error.text);
    }
    sh_cuda_close();
}

static void show_backends(void)
{
    for (enum sh_backend_choice backend = SH_BACKEND_MMAP; backend <= SH_BACKEND_XPMEM; backend++)
        show_backend(backend);
    show_cuda();
    struct sh_shm_trial trial;
    struct sh_error error;
    if (sh_shm_probe(SH_BACKEND_AUTO, sh_settings.huge_pages, &trial, &error))
        row("auto", "takes %s, the first that works of mmap, posix, sysv and file",
            sh_shm_backend_name(trial.backend));
    else
        text_row("auto", "finds none that works");
    if (sh_settings.backend != SH_BACKEND_AUTO)
        row("chosen", "%s, by SYMHEAP_BACKEND", sh_shm_backend_name(sh_settings.backend));
}

/* The kernel lists a policy's values with the current one in brackets. */
static const char *read_policy(const char *name, char line[static 128])
{
    snprintf(line, 128, "/sys/kernel/mm/transparent_hugepage/%s", name);
    FILE *file = fopen(line, "re");
    if (!file)
        return "absent";
    char *value = fgets(line, 128, file) ? strchr(line, '[') : NULL;
    fclose(file);
    return value ? strtok(value, "[]") : "unknown";
}

static void show_huge_pages(void)
{
    struct sh_shm_pool pool = sh_shm_pool();
    row("pool", "%zu available of %zu pages of %s (vm.nr_hugepages)", pool.available, pool.total,
        sh_size_text(SH_HUGE_PAGE).text);
    char private_line[128], shared_line[128];
    row("transparent", "%s for private memory, %s for shared memory, in pages of %s",
        read_policy("enabled", private_line), read_policy("shmem_enabled", shared_line),
        sh_size_text(sh_transparent_page_size()).text);

    struct sh_shm_trial trial;
    struct sh_error error;
    if (sh_settings.huge_pages == SH_HUGE_PAGES_OFF)
        text_row("chosen", "none, by SYMHEAP_HUGE_PAGES");
    else if (!sh_shm_probe(sh_settings.backend, SH_HUGE_PAGES_AUTO, &trial, &error))
        text_row("auto", "has no back end to use");
    else if (trial.pooled)
        text_row("auto", "takes the pool's pages while they last");
    else if (trial.huge)
        text_row("auto", "gets none from the pool, so dense memory gets transparent huge pages");
    else
        text_row("auto", "takes small pages: the pool gives none, and MADV_COLLAPSE does not work");
    if (sh_shm_probe(sh_settings.backend, SH_HUGE_PAGES_REQUIRE, &trial, &error))
        text_row("require", "works while the pool lasts");
    else
        row("require", "fails: %s", reason_of(&error));
}

static void show_size_limit(const char *label, int resource, const char *option)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        row(label, "unlimited (ulimit %s)", option);
    else
        row(label, "%s (ulimit %s)", sh_size_text(limit.rlim_cur).text, option);
}

static void show_limits(void)
{
    cpu_set_t cpus;
    long count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    if (sh_machine_cpu_quota() < count)
        row("CPUs", "%ld, with a control group's quota of %d", count, sh_machine_cpu_quota());
    else
        row("CPUs", "%ld", count);
    row("memory", "%s, control groups considered; growing heaps share it equally",
        sh_size_text(sh_machine_memory()).text);
    show_size_limit("address space", RLIMIT_AS, "-v");
    show_size_limit("locked memory", RLIMIT_MEMLOCK, "-l");
    show_size_limit("file size", RLIMIT_FSIZE, "-f");
    row("open files", "%ld (ulimit -n)", sysconf(_SC_OPEN_MAX));
}

static void show_transports(void)
{
    sh_net_describe(text_row);
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Looks where execvp would. */
static bool find_program(const char *name, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", name);
    if (strchr(name, '/'))
        return is_program(path);
    for (const char *list = getenv("PATH"); list;) {
        int length = (int)strcspn(list, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, list, length ? "/" : "", name);
        if (is_program(path))
            return true;
        list = list[length] ? list + length + 1 : NULL;
    }
    return false;
}

static void show_launcher(void)
{
    char path[PATH_MAX];
    const char *prterun = sh_settings.prterun ? sh_settings.prterun : "prterun";
    text_row("this host", "oshrun, which needs nothing else");
    if (find_program(prterun, path))
        row("several hosts", "oshrun, through %s", path);
    else
        row("several hosts",
            "no: %s was not found; install PRRTE or Open MPI 5, or set SYMHEAP_PRTERUN", prterun);
}

static void show_settings(void)
{
    sh_settings_print(stdout);
}

static const struct section {
    const char *option, *title;
    void (*show)(void);
} sections[] = {
    {"--backends", "Back ends", show_backends}, {"--huge-pages", "Huge pages", show_huge_pages},
    {"--limits", "Limits", show_limits},        {"--transports", "Transports", show_transports},
    {"--launcher", "Launcher", show_launcher},  {"--settings", "Settings", show_settings},
};
enum { SECTION_COUNT = sizeof sections / sizeof *sections };

static void print_version(void)
{
    printf("%s, OpenSHMEM %d.%d\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
}

static void print_help(void)
{
    puts("usage: oshinfo [OPTION...]\n\n"
         "Shows what this machine offers Symheap, what a job would choose under the current\n"
         "environment, and every setting. Options select sections:\n");
    for (size_t i = 0; i < SECTION_COUNT; i++)
        text_row(sections[i].option, sections[i].title);
    putchar('\n');
    text_row("--network", "Check and time the network between nodes; run it under oshrun");
    text_row("-V, --version", "Print the version");
    text_row("-h, --help", "Print this help");
}

static _Noreturn void finish(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        exit(EXIT_SUCCESS);
    perror("oshinfo: cannot write");
    exit(EXIT_FAILURE);
}

static _Noreturn void become_network_check(bool has_other_options)
{
    static const char name[] = SH_BIN_TO_PKGLIB "/network-check";
    if (has_other_options) {
        fputs("oshinfo: --network takes no other option; see oshinfo --help\n", stderr);
        exit(STATUS_USAGE);
    }
    char *path = installed_file(name);
    if (path)
        execl(path, "oshinfo", (char *)NULL);
    fprintf(stderr, "oshinfo: cannot run %s from oshinfo's directory: %s; install Symheap again\n",
            name, strerror(errno));
    exit(EXIT_FAILURE);
}

/* Returns the section's index; any other option ends the program. */
static size_t read_option(const char *option)
{
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (strcmp(option, sections[i].option) == 0)
            return i;
    }
    if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
        print_help();
    } else if (strcmp(option, "--version") == 0 || strcmp(option, "-V") == 0) {
        print_version();
    } else {
        fprintf(stderr, "oshinfo: unknown option '%s'; see oshinfo --help\n", option);
        exit(STATUS_USAGE);
    }
    finish();
}

int main(int argc, char **argv)
{
    bool wanted[SECTION_COUNT] = {false};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--network") == 0)
            become_network_check(argc > 2);
        wanted[read_option(argv[i])] = true;
    }

    struct sh_error error;
    if (!sh_settings_load(&error))
        sh_die(NULL, "%s", error.text);
    sh_settings_warn_unknown();

    print_version();
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (argc == 1 || wanted[i]) {
            printf("\n%s\n", sections[i].title);
            sections[i].show();
        }
    }
    finish();
}
