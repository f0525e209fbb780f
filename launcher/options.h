/* The command line of oshrun. */
#ifndef SH_LAUNCHER_OPTIONS_H
#define SH_LAUNCHER_OPTIONS_H

#include "launcher/hosts.h"
#include "launcher/output_style.h"
#include "launcher/policy.h"

/* One part of "a : b". */
struct program {
    int npes; /* 0 until known, if -np was left out */
    struct words argv;
    struct words exports;  /* NAME or NAME=VALUE, from -env, and from -x after the first part */
    const char *directory; /* absolute, or NULL for oshrun's */
};

struct options {
    struct program *programs;
    int program_count;
    struct words exports; /* for every part: from -genv, and the first part's -x */
    struct policy policy;
    struct host_list hosts;
    struct host_list allocated; /* without `hosts`: those that prterun finds by itself */
    int pes_per_host;
    bool report_bindings, display_map;
    struct words prte_parameters; /* their names */
    struct output_style output;
    const char *timeout; /* as given; NULL for none */
    double timeout_seconds;
    bool check, check_races, keep_going, timeline;
    const char *hang_timeout;
    const char *profile;
    bool show;
};

/* Does not return after --help, --version or a mistake. */
void options_parse(struct options *options, char **arguments);

int options_total_pes(const struct options *options);

/* When a job that starts now has had its --timeout, by now_ms; 0 if there is none. */
uint64_t options_deadline_ms(const struct options *options);
#define TIMEOUT_MESSAGE "the job was ended by --timeout %s"

#endif
