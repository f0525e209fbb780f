#include "launcher/prterun.h"

#include "launcher/allocation.h"
#include "launcher/environment.h"
#include "launcher/lost_hosts.h"
#include "launcher/prterun_hosts.h"
#include "launcher/prterun_parameters.h"
#include "launcher/prterun_placement.h"
#include "launcher/prterun_tags.h"
#include "launcher/relay.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* prterun gives the first program's variables to every program. */
static void undo_exports(struct words *command, struct words *environment,
                         const struct words *exports)
{
    for (size_t i = 0; i < exports->count; i++) {
        char *name = format_text("%.*s", (int)strcspn(exports->items[i], "="), exports->items[i]);
        if (!environment_has(environment, name) && getenv(name))
            words_add_format(environment, "%s=%s", name, getenv(name));
        else if (!environment_has(environment, name))
            words_add_pair(command, "--unset-env", name);
        free(name);
    }
}

static void add_exports(struct words *command, const struct words *of_job,
                        const struct program *program, const struct program *first)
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
    undo_exports(command, &environment, &first->exports);
    for (size_t i = 0; i < environment.count; i++)
        words_add_pair(command, "-x", environment.items[i]);
    words_free(&environment);
}

/* Slurm admits a process to a Slingshot network only within a job step. prterun itself is in none,
 * so its own host needs a daemon that srun starts, like any other. */
static void add_slingshot_parameter(struct words *command)
{
    static const char name[] = "ras_base_launch_orted_on_hn";
    if (getenv("SLURM_JOB_ID") && getenv("SLURM_NODELIST") &&
        access("/sys/class/cxi/cxi0", F_OK) == 0 && !prterun_has_parameter(name))
        prterun_add_parameter(command, name, 1);
}

/* Other hosts look a bare name up in their own PATH, which seldom holds our commands. */
static void add_program(struct words *command, const struct words *argv)
{
    char *ours = strcmp(argv->items[0], "oshinfo") == 0 ? installed_file("oshinfo") : NULL;
    words_add(command, ours ? ours : argv->items[0]);
    free(ours);
    for (size_t i = 1; i < argv->count; i++)
        words_add(command, argv->items[i]);
}

static struct words build_command(struct options *options, const struct words *of_job, int patience)
{
    struct words command = {0};
    char *chosen = getenv("SYMHEAP_PRTERUN") ? trim(getenv("SYMHEAP_PRTERUN")) : "";
    words_add(&command, *chosen ? chosen : "prterun");
    words_add(&command, "--allow-run-as-root");
    if (patience)
        lost_hosts_add_keepalive(&command, patience);
    add_slingshot_parameter(&command);
    if (output_is_styled(&options->output) && !options->show)
        words_add_pair(&command, "--output", PRTERUN_TAGGED_PIECES);
    prterun_add_placement(&command, options);
    if (options->hosts.count) /* once: prterun adds up the slots of every mention */
        prterun_add_hosts(&command, &options->hosts, options->show);
    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (i > 0)
            words_add(&command, ":");
        add_exports(&command, of_job, program, options->programs);
        if (program->directory)
            words_add_pair(&command, "--wdir", program->directory);
        if (program->npes) {
            words_add(&command, "-np");
            words_add_format(&command, "%d", program->npes);
        }
        add_program(&command, &program->argv);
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

static _Noreturn void show(struct words *command, const struct options *options)
{
    if (options->timeout || output_is_styled(&options->output))
        warn_that(
            "oshrun itself sees to --timeout and the output options, so this command lacks them");
    prterun_show_host_file(&options->hosts);
    for (size_t i = 0; i < command->count; i++) {
        print_quoted(command->items[i]);
        putchar(i + 1 < command->count ? ' ' : '\n');
    }
    words_free(command);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void hand_over_if_needed(struct options *options)
{
    const char *batch_system =
        options->hosts.count ? NULL : allocation_find(&options->hosts, &options->allocated);
    if (!options->show && !batch_system && hosts_are_this_one(&options->hosts))
        return;
    struct words of_job = environment_of_job(options);
    int patience = lost_hosts_patience(&of_job);
    struct words command = build_command(options, &of_job, patience);
    words_free(&of_job);
    if (options->show)
        show(&command, options);
    if (relay_is_needed(options))
        relay_start(options, prterun_count_pes(options));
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
