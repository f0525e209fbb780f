/* The command line of oshrun. */
#ifndef SH_LAUNCHER_OPTIONS_H
#define SH_LAUNCHER_OPTIONS_H

#include "launcher/hosts.h"
#include "launcher/support.h"

enum bind_choice { BIND_AUTO, BIND_CORE, BIND_NONE };

/* One part of "a : b". */
struct program {
    int npes; /* 0 until known, if -np was left out */
    struct words argv;
    struct words exports; /* NAME or NAME=VALUE, from the -x options of a part after the first */
};

struct options {
    struct program *programs;
    int program_count;
    struct words exports; /* from the first part's -x options, which hold for every part */
    enum bind_choice bind;
    struct host_list hosts;
    int pes_per_host;
    const char *map_by, *rank_by; /* for prterun */
    bool check;
    const char *hang_timeout;
    const char *profile;
    bool show;
};

/* Does not return after --help, --version or a mistake. */
void options_parse(struct options *options, char **arguments);

int options_total_pes(const struct options *options);

#endif
