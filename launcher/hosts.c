#include "launcher/hosts.h"

#include "launcher/support.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t\r\n\v\f"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static int add_slots(int a, int b)
{
    return a > INT_MAX - b ? INT_MAX : a + b;
}

/* The name reaches ssh, so it must not look like an option or hold anything a shell would read. */
static bool is_host_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("-._@", *c)))
            return false;
    }
    return *name != '\0';
}

static void add_host(struct host_list *hosts, char *name, int slots)
{
    char *user_end = strchr(name, '@');
    for (char *c = user_end ? user_end : name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    for (int i = 0; i < hosts->count; i++) {
        if (strcmp(hosts->items[i].name, name) == 0) {
            hosts->items[i].slots = add_slots(hosts->items[i].slots, slots);
            return;
        }
    }
    hosts->items = resize(hosts->items, (size_t)hosts->count + 1, sizeof *hosts->items);
    hosts->items[hosts->count++] = (struct host){format_text("%s", name), slots};
}

static int slot_count(const char *place, const char *text)
{
    int slots;
    if (!parse_count(text, &slots))
        quit(STATUS_USAGE, "%s: '%s' is not a number of slots; give a whole number, 1 or more",
             place, text);
    return slots;
}

/* Removes the blanks around each ':' and '=', so that blanks only separate fields. */
static void tighten(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        char next = in[strspn(in, BLANKS)];
        bool beside_sign = next == ':' || next == '=' || (out > text && strchr(":=", out[-1]));
        if (!isspace((unsigned char)*in) || !beside_sign)
            *out++ = *in;
    }
    *out = '\0';
}

static const char *value_of(const char *field, const char *key)
{
    return strncasecmp(field, key, strlen(key)) == 0 ? field + strlen(key) : NULL;
}

/* "a", "a:4" or "a slots=4", or nothing at all. `place` is for messages. */
static void add_entry(struct host_list *hosts, char *entry, const char *place)
{
    char *rest;
    tighten(entry);
    char *name = strtok_r(entry, BLANKS, &rest);
    if (!name)
        return;
    int slots = 0, max_slots = 1;
    char *colon = strchr(name, ':');
    if (colon) {
        *colon = '\0';
        slots = slot_count(place, colon + 1);
    }
    if (!is_host_name(name))
        quit(STATUS_USAGE, "%s: '%s' is not a host name; write HOST, HOST:N or HOST slots=N", place,
             name);
    for (const char *field; (field = strtok_r(NULL, BLANKS, &rest));) {
        if (value_of(field, "slots="))
            slots = slot_count(place, value_of(field, "slots="));
        else if (value_of(field, "max_slots=") || value_of(field, "max-slots="))
            max_slots = slot_count(place, strchr(field, '=') + 1);
        else
            quit(STATUS_USAGE, "%s: '%s' is not understood; write HOST, HOST:N or HOST slots=N",
                 place, field);
    }
    add_host(hosts, name, slots ? slots : max_slots);
}

void hosts_add_list(struct host_list *hosts, char *text)
{
    if (!text[strspn(text, BLANKS ",")])
        quit(STATUS_USAGE, "--host names no host; write --host a,b or --host a:4,b:4");
    for (char *entry; (entry = strsep(&text, ","));)
        add_entry(hosts, entry, "--host");
}

/* The whole text of a file, after any byte order mark. */
static char *read_text(const char *path)
{
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    if (!file || ferror(file))
        quit(STATUS_USAGE, "cannot read the host file '%s': %m", path);
    fclose(file);
    if (length > 0 && text[length - 1] == '\0')
        quit(STATUS_USAGE, "the host file '%s' is not plain text; save it as UTF-8", path);
    const char *start = length > 0 ? text : "";
    const char *after_mark = value_of(start, BYTE_ORDER_MARK);
    char *copy = format_text("%s", after_mark ? after_mark : start);
    free(text);
    return copy;
}

void hosts_add_file(struct host_list *hosts, const char *path)
{
    int slots_before = hosts_total_slots(hosts);
    char *text = read_text(path), *rest = text;
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    int number = 0;
    for (char *line; (line = strsep(&rest, line_end));) {
        char *place = format_text("%s, line %d", path, ++number);
        add_entry(hosts, strsep(&line, "#"), place);
        free(place);
    }
    free(text);
    if (hosts_total_slots(hosts) == slots_before)
        quit(STATUS_USAGE, "the host file '%s' names no host; write one on each line", path);
}

int hosts_total_slots(const struct host_list *hosts)
{
    int total = 0;
    for (int i = 0; i < hosts->count; i++)
        total = add_slots(total, hosts->items[i].slots);
    return total;
}

static bool is_this_host(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    if (strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
        strcasecmp(name, own) == 0)
        return true;
    own[strcspn(own, ".")] = '\0';
    return strcasecmp(name, own) == 0;
}

bool hosts_are_this_one(const struct host_list *hosts)
{
    for (int i = 0; i < hosts->count; i++) {
        if (!is_this_host(hosts->items[i].name))
            return false;
    }
    return true;
}

static bool counts_several(const char *variable)
{
    int count;
    return getenv(variable) && parse_count(getenv(variable), &count) && count > 1;
}

/* Whether the lines of the file that `variable` names start with different words. */
static bool lists_several(const char *variable)
{
    FILE *file = getenv(variable) ? fopen(getenv(variable), "re") : NULL;
    if (!file)
        return false;
    char first[256], other[sizeof first];
    bool several = false;
    if (fscanf(file, "%255s%*[^\n]", first) == 1) {
        while (!several && fscanf(file, "%255s%*[^\n]", other) == 1)
            several = strcmp(first, other) != 0;
    }
    fclose(file);
    return several;
}

const char *hosts_batch_system(void)
{
    if (counts_several("SLURM_JOB_NUM_NODES") || counts_several("SLURM_NNODES"))
        return "Slurm";
    if (lists_several("PBS_NODEFILE"))
        return "PBS";
    if (lists_several("LSB_DJOB_HOSTFILE"))
        return "LSF";
    if (lists_several("PE_HOSTFILE"))
        return "Grid Engine";
    return NULL;
}
