#include "launcher/options.h"

#include "config.h"

#include "base/settings.h"
#include "launcher/host_syntax.h"
#include "launcher/usage.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static struct program *current_program(struct options *options)
{
    return &options->programs[options->program_count - 1];
}

static int count_value(const char *option, const char *value)
{
    int count;
    if (!parse_count(value, &count))
        quit(STATUS_USAGE, "%s '%s' is not a number of PEs; give a whole number, 1 or more", option,
             value);
    return count;
}

static void take_np(struct options *options, char **values)
{
    current_program(options)->npes = count_value("-np", values[0]);
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static void take_export(struct options *options, char **values)
{
    const char *text = values[0];
    size_t length = name_length(text);
    if (length == 0 || (text[length] && text[length] != '='))
        quit(STATUS_USAGE, "-x '%s' names no variable; give NAME or NAME=VALUE", text);
    words_add(options->program_count == 1 ? &options->exports : &current_program(options)->exports,
              text);
}

/* Hydra takes NAME VALUE or NAME=VALUE. */
static void add_assignment(struct words *exports, const char *option, char **values)
{
    size_t length = name_length(values[0]);
    if (length == 0 || (values[0][length] && values[0][length] != '='))
        quit(STATUS_USAGE, "%s '%s' names no variable; give NAME VALUE", option, values[0]);
    words_add_format(exports, "%s%s%s", values[0], values[1] ? "=" : "",
                     values[1] ? values[1] : "");
}

static void take_genv(struct options *options, char **values)
{
    add_assignment(&options->exports, "-genv", values);
}

static void take_env(struct options *options, char **values)
{
    add_assignment(&current_program(options)->exports, "-env", values);
}

static void take_directory(struct options *options, char **values)
{
    if (!*values[0])
        quit(STATUS_USAGE, "--wdir needs the name of a directory");
    char *here = *values[0] == '/' ? NULL : getcwd(NULL, 0);
    if (*values[0] != '/' && !here)
        quit(EXIT_FAILURE, "--wdir '%s': cannot find the current directory: %m", values[0]);
    struct program *program = current_program(options);
    program->directory = here ? format_text("%s/%s", here, values[0]) : values[0];
    words_add_format(&program->exports, "PWD=%s", program->directory);
    free(here);
}

/* As in Open MPI, 0 is no limit. */
static void take_timeout(struct options *options, char **values)
{
    const char *value = trim(values[0]);
    if (!sh_settings_read_seconds(value, &options->timeout_seconds))
        quit(STATUS_USAGE, "--timeout '%s' is not a time; give seconds, such as 600 or 0.5", value);
    options->timeout = options->timeout_seconds > 0 ? value : NULL;
}

static void take_tag_output(struct options *options, char **values)
{
    (void)values;
    options->output.tag = TAG_OPEN_MPI;
}

static void take_prepend_rank(struct options *options, char **values)
{
    (void)values;
    options->output.tag = TAG_HYDRA;
}

static void take_timestamp_output(struct options *options, char **values)
{
    (void)values;
    options->output.has_timestamps = true;
}

static void take_output_filename(struct options *options, char **values)
{
    char *colon = strrchr(values[0], ':');
    options->output.only_files = colon && strcasecmp(colon, ":nocopy") == 0;
    int length =
        (int)(options->output.only_files ? (size_t)(colon - values[0]) : strlen(values[0]));
    if (length == 0 || *values[0] == '-')
        quit(STATUS_USAGE, "--output-filename needs the name of a directory, such as output");
    options->output.folder = format_text("%.*s", length, values[0]);
}

static void take_binding(struct options *options, char **values)
{
    policy_take_bind_to(&options->policy, values[0]);
}

static void take_cpus_per_pe(struct options *options, char **values)
{
    if (!parse_count(values[0], &options->policy.cpus_per_pe))
        quit(STATUS_USAGE,
             "--cpus-per-proc '%s' is not a number of CPUs; give a whole number, 1 or more",
             values[0]);
}

static void take_hwthread_cpus(struct options *options, char **values)
{
    (void)values;
    options->policy.cpus_are_hwthreads = true;
}

static void take_oversubscribe(struct options *options, char **values)
{
    (void)values;
    options->policy.allows_oversubscription = true;
}

static void take_report_bindings(struct options *options, char **values)
{
    (void)values;
    options->report_bindings = true;
}

static void take_display_map(struct options *options, char **values)
{
    (void)values;
    options->display_map = true;
}

static void take_hosts(struct options *options, char **values)
{
    hosts_add_list(&options->hosts, values[0]);
}

static void take_hostfile(struct options *options, char **values)
{
    hosts_add_file(&options->hosts, values[0]);
}

static void take_map_by(struct options *options, char **values)
{
    policy_take_map_by(&options->policy, values[0]);
}

static void take_rank_by(struct options *options, char **values)
{
    policy_take_rank_by(&options->policy, values[0]);
}

static void take_per_host(struct options *options, char **values)
{
    options->pes_per_host = count_value("-N", values[0]);
}

/* prterun reads these from its environment too. */
static void take_prte_parameter(struct options *options, char **values)
{
    words_add(&options->prte_parameters, values[0]);
    char *name = format_text("PRTE_MCA_%s", values[0]);
    setenv(name, values[1], 1);
    free(name);
}

/* Those of Open MPI's OpenSHMEM layer, and of its launcher. */
static bool is_read_by_nobody(const char *parameter)
{
    static const char *const frameworks[] = {
        "atomic", "memheap", "oshmem", "scoll", "spml", "sshmem", "hwloc", "iof",
        "odls",   "oob",     "orte",   "plm",   "prte", "ras",    "rmaps", "routed"};
    size_t length = strcspn(parameter, "_");
    for (size_t i = 0; i < sizeof frameworks / sizeof *frameworks; i++) {
        if (strlen(frameworks[i]) == length && strncmp(parameter, frameworks[i], length) == 0)
            return true;
    }
    return false;
}

/* For the MPI half of a program that uses Open MPI too. */
static void take_mpi_parameter(struct options *options, char **values)
{
    if (is_read_by_nobody(values[0]))
        warn_that("--mca %s has no effect on Symheap or on oshrun; see man oshrun", values[0]);
    words_add_format(&options->exports, "OMPI_MCA_%s=%s", values[0], values[1]);
}

static void take_check(struct options *options, char **values)
{
    (void)values;
    options->check = true;
}

static void take_check_races(struct options *options, char **values)
{
    (void)values;
    options->check_races = true;
}

static void take_keep_going(struct options *options, char **values)
{
    (void)values;
    options->keep_going = true;
}

static void take_timeline(struct options *options, char **values)
{
    (void)values;
    options->timeline = true;
}

static void take_hang_timeout(struct options *options, char **values)
{
    double seconds;
    options->hang_timeout = trim(values[0]);
    if (!sh_settings_read_seconds(options->hang_timeout, &seconds) || seconds <= 0)
        quit(STATUS_USAGE, "--hang-timeout '%s' is not a time; give seconds, such as 30 or 0.5",
             options->hang_timeout);
}

static void take_profile(struct options *options, char **values)
{
    if (!*values[0] || *values[0] == '-')
        quit(STATUS_USAGE, "--profile needs a file name, such as profile.html");
    options->profile = values[0];
}

static void take_show(struct options *options, char **values)
{
    (void)values;
    options->show = true;
}

static _Noreturn void print_and_exit(const char *text)
{
    if (fputs(text, stdout) < 0 || fflush(stdout) != 0)
        quit(EXIT_FAILURE, "cannot write to standard output: %m");
    exit(EXIT_SUCCESS);
}

static void take_help(struct options *options, char **values)
{
    (void)options, (void)values;
    print_and_exit(usage);
}

static void take_version(struct options *options, char **values)
{
    (void)options, (void)values;
    print_and_exit("oshrun (" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
}

/* Launchers take any option with one dash or two, stop at the program, and give some options two
 * values, which is more than getopt can say. */
enum { MAX_VALUES = 2 };
enum trait {
    PLAIN,
    PLACES_JOB, /* Open MPI and Hydra let each program have its own */
    ASSIGNS,    /* NAME=VALUE may stand for its two values */
};
static const struct option_kind {
    const char *name;
    int value_count;
    void (*take)(struct options *options, char **values); /* NULL: what oshrun does anyway */
    enum trait trait;
} option_kinds[] = {
    {"np", 1, take_np, PLAIN},
    {"n", 1, take_np, PLAIN},
    {"x", 1, take_export, PLAIN},
    {"genv", 2, take_genv, ASSIGNS},
    {"env", 2, take_env, ASSIGNS},
    {"wdir", 1, take_directory, PLAIN},
    {"wd", 1, take_directory, PLAIN},
    {"timeout", 1, take_timeout, PLAIN},
    {"tag-output", 0, take_tag_output, PLAIN},
    {"l", 0, take_prepend_rank, PLAIN},
    {"prepend-rank", 0, take_prepend_rank, PLAIN},
    {"timestamp-output", 0, take_timestamp_output, PLAIN},
    {"output-filename", 1, take_output_filename, PLAIN},
    {"bind-to", 1, take_binding, PLACES_JOB},
    {"map-by", 1, take_map_by, PLACES_JOB},
    {"rank-by", 1, take_rank_by, PLACES_JOB},
    {"cpus-per-proc", 1, take_cpus_per_pe, PLACES_JOB},
    {"cpus-per-rank", 1, take_cpus_per_pe, PLACES_JOB},
    {"use-hwthread-cpus", 0, take_hwthread_cpus, PLAIN},
    {"report-bindings", 0, take_report_bindings, PLAIN},
    {"display-map", 0, take_display_map, PLAIN},
    {"host", 1, take_hosts, PLACES_JOB},
    {"hosts", 1, take_hosts, PLACES_JOB},
    {"H", 1, take_hosts, PLACES_JOB},
    {"hostfile", 1, take_hostfile, PLACES_JOB},
    {"machinefile", 1, take_hostfile, PLACES_JOB},
    {"f", 1, take_hostfile, PLACES_JOB},
    {"N", 1, take_per_host, PLACES_JOB},
    {"npernode", 1, take_per_host, PLACES_JOB},
    {"ppn", 1, take_per_host, PLACES_JOB},
    {"prtemca", 2, take_prte_parameter, PLAIN},
    {"mca", 2, take_mpi_parameter, PLAIN},
    {"check", 0, take_check, PLAIN},
    {"check-races", 0, take_check_races, PLAIN},
    {"keep-going", 0, take_keep_going, PLAIN},
    {"timeline", 0, take_timeline, PLAIN},
    {"hang-timeout", 1, take_hang_timeout, PLAIN},
    {"profile", 1, take_profile, PLAIN},
    {"show", 0, take_show, PLAIN},
    {"oversubscribe", 0, take_oversubscribe, PLAIN},
    {"allow-run-as-root", 0, NULL, PLAIN},
    {"help", 0, take_help, PLAIN},
    {"h", 0, take_help, PLAIN},
    {"version", 0, take_version, PLAIN},
    {"V", 0, take_version, PLAIN},
};

static const struct option_kind *find_option(const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < sizeof option_kinds / sizeof *option_kinds; i++) {
        const struct option_kind *kind = &option_kinds[i];
        /* Case tells -n from -N, and -h from -H. */
        if (strlen(kind->name) == length &&
            (length == 1 ? *kind->name == *name : strncasecmp(kind->name, name, length) == 0))
            return kind;
    }
    quit(STATUS_USAGE, "there is no option '%s'; see oshrun --help", word);
}

/* These two take words from the front of a list, and return the rest. */
static char **parse_option(struct options *options, char **rest)
{
    char *word = *rest++;
    const struct option_kind *kind = find_option(word);
    char *values[MAX_VALUES] = {0};
    int count = 0;
    char *equals = strchr(word, '=');
    if (equals && kind->value_count == 0)
        quit(STATUS_USAGE, "'%s': that option takes no value; see oshrun --help", word);
    if (equals)
        values[count++] = equals + 1;
    while (count < kind->value_count) {
        if (count == 1 && kind->trait == ASSIGNS && strchr(values[0], '='))
            break;
        if (!*rest)
            quit(STATUS_USAGE, "%s lacks a value; see oshrun --help", word);
        values[count++] = *rest++;
    }
    if (kind->trait == PLACES_JOB && options->program_count > 1)
        warn_that("%s holds for the whole job, not only for the program that it precedes", word);
    if (kind->take)
        kind->take(options, values);
    return rest;
}

static char **parse_program(struct options *options, char **rest)
{
    options->programs =
        resize(options->programs, (size_t)++options->program_count, sizeof *options->programs);
    struct program *program = current_program(options);
    *program = (struct program){0};
    while (*rest && **rest == '-' && strcmp(*rest, "--") != 0)
        rest = parse_option(options, rest);
    if (*rest && strcmp(*rest, "--") == 0)
        rest++;
    while (*rest && strcmp(*rest, ":") != 0)
        words_add(&program->argv, *rest++);
    if (program->argv.count == 0)
        quit(STATUS_USAGE, "no program to run; try oshrun -np 4 ./program, or oshrun --help");
    return rest;
}

void options_parse(struct options *options, char **arguments)
{
    char **rest = parse_program(options, arguments);
    while (*rest)
        rest = parse_program(options, rest + 1);
    for (int i = 0; options->program_count > 1 && i < options->program_count; i++) {
        if (options->programs[i].npes == 0)
            quit(STATUS_USAGE, "'%s' lacks -np; with ':', each program needs its own",
                 options->programs[i].argv.items[0]);
    }
    /* A lone program's variables are the job's, whose settings oshrun itself heeds. */
    struct words *own = &options->programs[0].exports;
    if (options->program_count == 1) {
        for (size_t i = 0; i < own->count; i++)
            words_add(&options->exports, own->items[i]);
        words_free(own);
    }
    policy_settle(&options->policy);
}

uint64_t options_deadline_ms(const struct options *options)
{
    return options->timeout ? now_ms() + (uint64_t)(options->timeout_seconds * 1000) + 1 : 0;
}

int options_total_pes(const struct options *options)
{
    int total = 0;
    for (int i = 0; i < options->program_count; i++) {
        if (__builtin_add_overflow(total, options->programs[i].npes, &total))
            quit(STATUS_USAGE, "the -np options add up to more than %d PEs", INT_MAX);
    }
    return total;
}
