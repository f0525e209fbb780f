#include "base/machine.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Reads a limit of one group from its directory; returns 0 if it has none. */
typedef double read_limit(const char *directory, bool unified);

/* The number at `index` on the file's first line, or 0. "max" and -1 mean no limit. */
static double read_number(const char *directory, const char *name, int index)
{
    char path[PATH_MAX + 128], line[128];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && index)
        word = strchr(word, ' ');
    long long number = word ? strtoll(word, NULL, 10) : 0;
    return number > 0 ? (double)number : 0;
}

static double read_cpu_limit(const char *directory, bool unified)
{
    double quota = read_number(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == 0)
        return 0;
    double period = read_number(directory, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return period > 0 ? quota / period : 0;
}

static double read_memory_limit(const char *directory, bool unified)
{
    return read_number(directory, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool lists_controller(const char *list, const char *controller)
{
    char padded_list[256], padded_name[32];
    snprintf(padded_list, sizeof padded_list, ",%.200s,", list);
    snprintf(padded_name, sizeof padded_name, ",%s,", controller);
    return strstr(padded_list, padded_name);
}

/* Lowers `lowest` to the tightest limit of this process's group and its ancestors. */
static double lowest_limit(const char *controller, read_limit *read_group, double lowest)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return lowest;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) { /* ID:CONTROLLERS:PATH */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool unified = !*controllers;
        if (!unified && !lists_controller(controllers, controller))
            continue;
        rest[strcspn(rest, "\n")] = '\0';
        for (char *cut = rest + strlen(rest); cut; cut = strrchr(rest, '/')) {
            *cut = '\0';
            char directory[PATH_MAX + 64];
            snprintf(directory, sizeof directory, "/sys/fs/cgroup/%s%s", unified ? "" : controller,
                     rest);
            double limit = read_group(directory, unified);
            if (limit > 0 && limit < lowest)
                lowest = limit;
        }
    }
    fclose(groups);
    return lowest;
}

int sh_machine_cpu_quota(void)
{
    double cpus = lowest_limit("cpu", read_cpu_limit, INT_MAX);
    return cpus < 1 ? 1 : (int)cpus;
}

size_t sh_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void sh_touch_pages(const volatile char *start, size_t bytes)
{
    for (size_t offset = 0, page = sh_page_size(); offset < bytes; offset += page)
        (void)start[offset];
    (void)start[bytes - 1];
}

size_t sh_machine_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sh_page_size();
    return (size_t)lowest_limit("memory", read_memory_limit, physical);
}

uint64_t sh_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
