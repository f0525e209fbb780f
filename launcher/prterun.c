#include "launcher/prterun.h"

#include "launcher/environment.h"
#include "launcher/lost_hosts.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_option(struct words *command, const char *name, const char *value)
{
    words_add(command, name);
    words_add(command, value);
}

static void add_hosts(struct words *command, const struct host_list *hosts)
{
    char *list = format_text("%s", "");
    for (int i = 0; i < hosts->count; i++) {
        char *longer = format_text("%s%s%s:%d", list, i ? "," : "", hosts->items[i].name,
                                   hosts->items[i].slots);
        free(list);
        list = longer;
    }
    add_option(command, "--host", list);
    free(list);
}

/* Once allowed to, prterun starts a later program on a host that an earlier one has filled. */
static bool may_oversubscribe(const struct options *options)
{
    return options->program_count == 1 ||
           (options->hosts.count &&
            options_total_pes(options) > hosts_total_slots(&options->hosts));
}

/* As on one host: no flag is needed to run more PEs than slots or cores. */
static void add_placement(struct words *command, const struct options *options)
{
    const char *policy = options->map_by ? options->map_by : "slot";
    words_add(command, "--map-by");
    if (options->pes_per_host)
        words_add_format(command, "ppr:%d:node:oversubscribe", options->pes_per_host);
    else
        words_add_format(command, "%s%s", policy,
                         may_oversubscribe(options) && !strcasestr(policy, "oversubscribe")
                             ? ":oversubscribe"
                             : "");
    if (options->rank_by)
        add_option(command, "--rank-by", options->rank_by);
    /* prterun would refuse to bind more PEs than a host has cores, which only it can count. */
    add_option(command, "--bind-to", options->bind == BIND_CORE ? "core" : "none");
}

static void add_exports(struct words *command, const struct words *of_job,
                        const struct program *program)
{
    /* On remote hosts only, prterun puts its own libraries first in LD_LIBRARY_PATH. PEs would
     * then load different versions of UCX, and could not read each other's keys. */
    const char *library_path = getenv("LD_LIBRARY_PATH");
    struct words environment = {0};
    words_add_format(&environment, "LD_LIBRARY_PATH=%s", library_path ? library_path : "");
    for (char **entry = environ; *entry; entry++) {
        /* Both ends of a connection must agree on these too. */
        if (strncmp(*entry, "UCX_", 4) == 0 || strncmp(*entry, "FI_", 3) == 0)
            environment_set(&environment, *entry);
    }
    environment_export(&environment, of_job);
    environment_export(&environment, &program->exports);
    for (size_t i = 0; i < environment.count; i++)
        add_option(command, "-x", environment.items[i]);
    words_free(&environment);
}

static struct words build_command(const struct options *options, const struct words *of_job,
                                  int patience)
{
    struct words command = {0};
    char *chosen = getenv("SYMHEAP_PRTERUN") ? trim(getenv("SYMHEAP_PRTERUN")) : "";
    words_add(&command, *chosen ? chosen : "prterun");
    words_add(&command, "--allow-run-as-root");
    if (patience)
        lost_hosts_add_keepalive(&command, patience);
    add_placement(&command, options);
    if (options->hosts.count) /* once: prterun adds up the slots of every mention */
        add_hosts(&command, &options->hosts);
    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (i > 0)
            words_add(&command, ":");
        add_exports(&command, of_job, program);
        if (program->npes) {
            words_add(&command, "-np");
            words_add_format(&command, "%d", program->npes);
        }
        for (size_t j = 0; j < program->argv.count; j++)
            words_add(&command, program->argv.items[j]);
    }
    return command;
}

/* So that a shell reads the word back unchanged. */
static void print_quoted(const char *word)
{
    bool plain = *word != '\0';
    for (const char *c = word; *c; c++)
        plain &= isalnum((unsigned char)*c) || strchr("_+=,./:@%-", *c);
    if (plain) {
        fputs(word, stdout);
        return;
    }
    putchar('\'');
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*c);
    }
    putchar('\'');
}

static _Noreturn void show(struct words *command)
{
    for (size_t i = 0; i < command->count; i++) {
        print_quoted(command->items[i]);
        putchar(i + 1 < command->count ? ' ' : '\n');
    }
    words_free(command);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void hand_over_if_needed(const struct options *options)
{
    const char *batch_system = options->hosts.count ? NULL : hosts_batch_system();
    if (!options->show && !batch_system && hosts_are_this_one(&options->hosts))
        return;
    struct words of_job = environment_of_job(options);
    int patience = lost_hosts_patience(&of_job);
    struct words command = build_command(options, &of_job, patience);
    words_free(&of_job);
    if (options->show)
        show(&command);
    setenv("HWLOC_COMPONENTS", "-gl", 0); /* that plugin dials X11 displays, and can hang on one */
    if (patience)
        lost_hosts_watch(patience);
    execvp(command.items[0], command.items);
    int status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    quit(status,
         "a job on %s%s needs prterun, but '%s' cannot be run: %m; install PRRTE or Open MPI 5 "
         "(conda-forge: openmpi) and put prterun on PATH or in SYMHEAP_PRTERUN%s",
         batch_system ? "several hosts under " : "other hosts", batch_system ? batch_system : "",
         command.items[0], batch_system ? ", or give --host localhost to stay on this host" : "");
}
