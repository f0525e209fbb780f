#include "launcher/options.h"

#include "config.h"

#include "base/settings.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char usage[] =
    "Usage: oshrun [OPTION]... PROGRAM [ARGUMENT]... [: -np N PROGRAM [ARGUMENT]...]...\n"
    "Runs an OpenSHMEM program.\n"
    "\n"
    "  -np N, -n N             start N PEs; the default is one for each core, or slot\n"
    "  -x NAME[=VALUE]         give the PEs this environment variable\n"
    "  --bind-to auto|core|none\n"
    "                          auto shares the cores out among the PEs, if there are enough\n"
    "\n"
    "Finding faults:\n"
    "  --check                 stop at the first misuse of the interface\n"
    "  --hang-timeout SECONDS  when a PE is blocked this long, say where each is, and stop\n"
    "  --profile FILE.html     write a profile of the communication\n"
    "\n"
    "Several hosts, through prterun:\n"
    "  -H, --host HOST[:SLOTS],...\n"
    "  --hostfile FILE         a line for each host: HOST [slots=N]\n"
    "  -N N                    put N PEs on each host\n"
    "  --map-by POLICY, --rank-by POLICY, --prtemca NAME VALUE\n"
    "                          passed on to prterun\n"
    "  --show                  print the prterun command instead of running it\n"
    "\n"
    "  -h, --help              print this text\n"
    "  -V, --version           print the version\n"
    "\n"
    "Example: oshrun -np 4 ./hello\n";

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

static void take_export(struct options *options, char **values)
{
    const char *text = values[0];
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (length == 0 || (text[length] && text[length] != '='))
        quit(STATUS_USAGE, "-x '%s' names no variable; give NAME or NAME=VALUE", text);
    words_add(options->program_count == 1 ? &options->exports : &current_program(options)->exports,
              text);
}

static void take_binding(struct options *options, char **values)
{
    static const char *const names[] = {
        [BIND_AUTO] = "auto", [BIND_CORE] = "core", [BIND_NONE] = "none"};
    const char *value = trim(values[0]);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(value, names[i]) == 0) {
            options->bind = (enum bind_choice)i;
            return;
        }
    }
    quit(STATUS_USAGE, "--bind-to '%s' is not known; give auto, core or none", value);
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
    options->map_by = values[0];
}

static void take_rank_by(struct options *options, char **values)
{
    options->rank_by = values[0];
}

static void take_per_host(struct options *options, char **values)
{
    options->pes_per_host = count_value("-N", values[0]);
}

/* prterun reads these from its environment too, and a job on one host has no use for them. */
static void take_prte_parameter(struct options *options, char **values)
{
    (void)options;
    char *name = format_text("PRTE_MCA_%s", values[0]);
    setenv(name, values[1], 1);
    free(name);
}

/* For the MPI half of a program that uses Open MPI too. */
static void take_mpi_parameter(struct options *options, char **values)
{
    words_add_format(&options->exports, "OMPI_MCA_%s=%s", values[0], values[1]);
}

static void take_check(struct options *options, char **values)
{
    (void)values;
    options->check = true;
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
static const struct option_kind {
    const char *name;
    int value_count;
    void (*take)(struct options *options, char **values); /* NULL: what oshrun does anyway */
} option_kinds[] = {
    {"np", 1, take_np},
    {"n", 1, take_np},
    {"x", 1, take_export},
    {"bind-to", 1, take_binding},
    {"host", 1, take_hosts},
    {"hosts", 1, take_hosts},
    {"H", 1, take_hosts},
    {"hostfile", 1, take_hostfile},
    {"machinefile", 1, take_hostfile},
    {"N", 1, take_per_host},
    {"npernode", 1, take_per_host},
    {"ppn", 1, take_per_host},
    {"map-by", 1, take_map_by},
    {"rank-by", 1, take_rank_by},
    {"prtemca", 2, take_prte_parameter},
    {"mca", 2, take_mpi_parameter},
    {"check", 0, take_check},
    {"hang-timeout", 1, take_hang_timeout},
    {"profile", 1, take_profile},
    {"show", 0, take_show},
    {"oversubscribe", 0, NULL},
    {"allow-run-as-root", 0, NULL},
    {"help", 0, take_help},
    {"h", 0, take_help},
    {"version", 0, take_version},
    {"V", 0, take_version},
};

static const struct option_kind *find_option(const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < sizeof option_kinds / sizeof *option_kinds; i++) {
        const struct option_kind *kind = &option_kinds[i];
        if (strlen(kind->name) == length && strncmp(kind->name, name, length) == 0)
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
        if (!*rest)
            quit(STATUS_USAGE, "%s lacks a value; see oshrun --help", word);
        values[count++] = *rest++;
    }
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
