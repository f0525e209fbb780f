#include "launcher/host_syntax.h"

#include "launcher/support.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n\v\f"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The name reaches ssh, so it must not look like an option or hold anything a shell would read. */
static bool is_host_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("-._@", *c)))
            return false;
    }
    return *name != '\0';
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

/* One spelling for each address, so that two mentions are one host. */
static char *usual_form(const char *user, int user_length, const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, &address->s6_addr[12], text, sizeof text);
    else
        inet_ntop(AF_INET6, address, text, sizeof text);
    return format_text("%.*s%s", user_length, user, text);
}

static bool read_address(const char *text, size_t length, struct in6_addr *address)
{
    char *copy = format_text("%.*s", (int)length, text);
    bool is_address = inet_pton(AF_INET6, copy, address) == 1;
    free(copy);
    return is_address;
}

/* If `*entry` starts with an IPv6 address, bare or in brackets, moves past it and returns it. */
static char *take_address(char **entry, const char *place)
{
    char *word = *entry, *start = word + strspn(word, NAME_CHARACTERS);
    start = *start == '@' && isalnum((unsigned char)*word) ? start + 1 : word;
    int user_length = (int)(start - word);
    bool has_brackets = *start == '[';
    start += has_brackets;
    size_t length = strcspn(start, has_brackets ? "]" : BLANKS);
    const char *last_colon = memrchr(start, ':', length);
    if (!has_brackets && last_colon == memchr(start, ':', length))
        return NULL;
    if (memchr(start, '%', length))
        quit(STATUS_USAGE, "%s: '%s' has a zone, which prterun cannot take; give a global address",
             place, word);
    struct in6_addr address;
    /* After all eight groups, a further number can only be the slots. */
    if (!has_brackets && !read_address(start, length, &address) && !strstr(start, "::"))
        length = (size_t)(last_colon - start);
    if (!read_address(start, length, &address) || (has_brackets && !start[length]))
        quit(STATUS_USAGE,
             "%s: '%s' is not a host name or an IPv6 address; write HOST:N or [ADDRESS]:N", place,
             word);
    *entry = start + length + has_brackets;
    return usual_form(word, user_length, &address);
}

static char *take_name(char **entry, const char *place)
{
    size_t length = strcspn(*entry, BLANKS ":");
    char *name = format_text("%.*s", (int)length, *entry);
    if (!is_host_name(name))
        quit(STATUS_USAGE, "%s: '%s' is not a host name; write HOST, HOST:N or HOST slots=N", place,
             name);
    *entry += length;
    return name;
}

static void take_field(struct host *host, const char *field, const char *place)
{
    static bool has_warned;
    if (*field == ':') {
        host->slots = slot_count(place, field + 1);
    } else if (value_of(field, "slots=")) {
        host->slots = slot_count(place, value_of(field, "slots="));
    } else if (value_of(field, "max_slots=") || value_of(field, "max-slots=")) {
        host->max_slots = slot_count(place, strchr(field, '=') + 1);
    } else if (!value_of(field, "ifhn=") && !value_of(field, "binding=")) {
        quit(STATUS_USAGE, "%s: '%s' is not understood; write HOST, HOST:N or HOST slots=N", place,
             field);
    } else if (!has_warned) {
        warn_that("%s: '%s' has no effect, nor has any other of Hydra's ifhn= and binding=", place,
                  field);
        has_warned = true;
    }
}

void hosts_add_entry(struct host_list *hosts, char *entry, const char *place)
{
    entry = trim(entry);
    if (!*entry)
        return;
    struct host host = {.name = take_address(&entry, place)};
    if (!host.name)
        host.name = take_name(&entry, place);
    tighten(entry);
    char *rest;
    for (char *field = strtok_r(entry, BLANKS, &rest); field; field = strtok_r(NULL, BLANKS, &rest))
        take_field(&host, field, place);
    if (!host.slots)
        host.slots = host.max_slots ? host.max_slots : 1;
    hosts_add(hosts, host);
    free(host.name);
}

void hosts_add_list(struct host_list *hosts, char *text)
{
    if (!text[strspn(text, BLANKS ",")])
        quit(STATUS_USAGE, "--host names no host; write --host a,b or --host a:4,b:4");
    for (char *entry; (entry = strsep(&text, ","));)
        hosts_add_entry(hosts, entry, "--host");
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
        hosts_add_entry(hosts, strsep(&line, "#"), place);
        free(place);
    }
    free(text);
    if (hosts_total_slots(hosts) == slots_before)
        quit(STATUS_USAGE, "the host file '%s' names no host; write one on each line", path);
}
