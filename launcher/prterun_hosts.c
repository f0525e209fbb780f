#include "launcher/prterun_hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_LIST = 64 << 10 }; /* half of what Linux allows one argument */
enum { SHOWN_FD = 9 };            /* the highest that every shell can name */

/* In --host, prterun takes the first colon of an IPv6 address for that of the slots. */
static bool needs_file(const struct host_list *hosts)
{
    size_t size = 0;
    for (int i = 0; i < hosts->count; i++) {
        if (strchr(hosts->items[i]->name, ':'))
            return true;
        size += strlen(hosts->items[i]->name) + sizeof ":2147483647";
    }
    return size > LONGEST_LIST;
}

static void print_file(FILE *file, const struct host_list *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        fprintf(file, "%s slots=%d\n", hosts->items[i]->name, hosts->items[i]->slots);
}

/* Returns a descriptor that stays open across exec. */
static int make_file(const struct host_list *hosts)
{
    int fd = memfd_create("hosts", 0);
    FILE *file = fd < 0 ? NULL : fdopen(dup(fd), "w");
    if (file)
        print_file(file, hosts);
    if (!file || ferror(file) || fclose(file) != 0)
        quit(EXIT_FAILURE, "cannot make a host file for prterun: %m");
    return fd;
}

static void add_list(struct words *command, const struct host_list *hosts)
{
    char *list = sh_alloc(LONGEST_LIST + 1, 1), *end = list;
    for (int i = 0; i < hosts->count; i++)
        end += sprintf(end, "%s%s:%d", i ? "," : "", hosts->items[i]->name, hosts->items[i]->slots);
    words_add_pair(command, "--host", list);
    free(list);
}

void prterun_add_hosts(struct words *command, const struct host_list *hosts, bool is_shown)
{
    if (!needs_file(hosts)) {
        add_list(command, hosts);
    } else {
        words_add(command, "--hostfile");
        words_add_format(command, "/proc/self/fd/%d", is_shown ? SHOWN_FD : make_file(hosts));
    }
}

void prterun_show_host_file(const struct host_list *hosts)
{
    if (!needs_file(hosts))
        return;
    /* prterun reads it twice, and a here-document alone may be a pipe. */
    printf("hosts=$(mktemp) && exec %d<>\"$hosts\" && rm \"$hosts\" && cat >&%d <<'END'\n",
           SHOWN_FD, SHOWN_FD);
    print_file(stdout, hosts);
    puts("END");
}
