#include "launcher/inherited.h"

#include "launcher/support.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int *inherited; /* rising, as /proc lists them */
static size_t inherited_count;

void inherited_record(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    size_t room = 0;
    while (readdir(folder))
        room++;
    inherited = sh_alloc(room, sizeof *inherited);
    rewinddir(folder);
    for (struct dirent *entry; inherited_count < room && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(folder))
            inherited[inherited_count++] = fd;
    }
    closedir(folder);
}

/* The kernel refuses an empty range. */
static void close_between(int below, int above)
{
#ifdef SYS_close_range
    syscall(SYS_close_range, (long)below + 1, (long)above - 1, 0L);
#else
    (void)below, (void)above;
#endif
}

void inherited_close_others(void)
{
    for (size_t i = 0; inherited && i <= inherited_count; i++)
        close_between(i ? inherited[i - 1] : STDERR_FILENO,
                      i < inherited_count ? inherited[i] : INT_MAX);
}
