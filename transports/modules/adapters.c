#include "transports/modules/adapters.h"

#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_active(const char *state_file)
{
    char line[32];
    FILE *file = fopen(state_file, "re");
    if (!file)
        return false;
    bool active = fgets(line, sizeof line, file) && strstr(line, "ACTIVE");
    fclose(file);
    return active;
}

/* The first device of a class that has a file which `accepts`, if that is not NULL. */
static const char *find_in(const char *folder, const char *files, bool (*accepts)(const char *path))
{
    static char name[64];
    char pattern[128];
    snprintf(pattern, sizeof pattern, "%s%s", folder, files);
    glob_t paths = {0};
    glob(pattern, 0, NULL, &paths);
    const char *found = NULL;
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        if (accepts && !accepts(paths.gl_pathv[i]))
            continue;
        const char *device = paths.gl_pathv[i] + strlen(folder);
        snprintf(name, sizeof name, "%.*s", (int)strcspn(device, "/"), device);
        found = name;
    }
    globfree(&paths);
    return found;
}

const char *sh_adapter_find(void)
{
    const char *slingshot = find_in("/sys/class/cxi/", "*", NULL);
    return slingshot ? slingshot : find_in("/sys/class/infiniband/", "*/ports/*/state", is_active);
}
