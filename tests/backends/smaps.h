/* What the kernel says a range of this process's memory really is. */
#ifndef TESTS_BACKENDS_SMAPS_H
#define TESTS_BACKENDS_SMAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sums over every mapping that overlaps the range. Permissions and name are the last one's. */
struct smaps {
    char permissions[5];
    char name[256];
    size_t resident;    /* bytes, without those of the pool */
    size_t transparent; /* bytes mapped as transparent huge pages */
    size_t pooled;      /* bytes mapped from the pool */
};

static inline void smaps_add_field(struct smaps *sum, const char *line)
{
    size_t bytes = strtoull(strchr(line, ':') + 1, NULL, 10) * 1024;
    if (strstr(line, "Rss:") == line)
        sum->resident += bytes;
    else if (strstr(line, "AnonHugePages:") || strstr(line, "PmdMapped:"))
        sum->transparent += bytes;
    else if (strstr(line, "_Hugetlb:"))
        sum->pooled += bytes;
}

static inline struct smaps smaps_of(const void *address, size_t size)
{
    struct smaps sum = {.permissions = "none"};
    FILE *file = fopen("/proc/self/smaps", "re");
    bool overlaps = false;
    char line[4352], *rest;
    while (fgets(line, sizeof line, file)) {
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') { /* START-END PERMISSIONS OFFSET DEVICE INODE NAME */
            uintptr_t end = strtoull(rest + 1, &rest, 16);
            overlaps = start < (uintptr_t)address + size && (uintptr_t)address < end;
            if (overlaps &&
                sscanf(rest, "%4s %*s %*s %*s %255[^\n]", sum.permissions, sum.name) < 2)
                sum.name[0] = '\0';
        } else if (overlaps) {
            smaps_add_field(&sum, line);
        }
    }
    fclose(file);
    return sum;
}

#endif
