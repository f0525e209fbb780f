#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct sh_settings sh_settings;

struct kind {
    bool (*parse)(const char *text, const char *choices, void *value);
    const char *accepted;
};

/* Reads digits with an optional fraction and exponent. Unlike strtod it ignores the locale and
 * takes no sign, "inf" or hexadecimal. */
static bool read_decimal(const char **cursor, long double *number)
{
    const char *c = *cursor;
    long double digits = 0, divisor = 1;
    bool any = false;
    for (; isdigit((unsigned char)*c); c++, any = true)
        digits = digits * 10 + (*c - '0');
    if (*c == '.') {
        for (c++; isdigit((unsigned char)*c); c++, any = true) {
            digits = digits * 10 + (*c - '0');
            divisor *= 10;
        }
    }
    if (any && (*c == 'e' || *c == 'E')) {
        char *end;
        long exponent = strtol(c + 1, &end, 10);
        if (end == c + 1 || exponent > 30 || exponent < -30)
            return false;
        for (long i = 0; i < labs(exponent); i++)
            *(exponent > 0 ? &digits : &divisor) *= 10;
        c = end;
    }
    *number = digits / divisor;
    *cursor = c + strspn(c, " \t");
    return any;
}

static bool parse_SIZE(const char *text, const char *choices, void *value)
{
    static const char suffixes[] = "kmgt";
    (void)choices;
    long double amount;
    if (!read_decimal(&text, &amount))
        return false;
    if (*text) { /* the specification drops whatever follows the suffix */
        const char *suffix = strchr(suffixes, tolower((unsigned char)*text));
        if (!suffix)
            return false;
        amount *= (long double)(UINT64_C(1) << (10 * (suffix - suffixes + 1)));
    }
    if (!(amount < (long double)(SIZE_MAX / 4)))
        return false;
    size_t bytes = (size_t)amount;
    *(sh_setting_SIZE *)value = (sh_setting_SIZE){true, bytes + ((long double)bytes < amount)};
    return true;
}

static bool parse_PRESENCE(const char *text, const char *choices, void *value)
{
    (void)text, (void)choices;
    *(sh_setting_PRESENCE *)value = true;
    return true;
}

static int index_in_list(const char *word, const char *list)
{
    for (int index = 0; *list; index++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(word) && strncasecmp(word, list, length) == 0)
            return index;
        list += length + strspn(list + length, ", ");
    }
    return -1;
}

bool sh_settings_read_switch(const char *text, bool *on)
{
    int index = index_in_list(text, "off, on, no, yes, false, true, 0, 1");
    *on = index % 2 == 1;
    return index >= 0;
}

static bool parse_SWITCH(const char *text, const char *choices, void *value)
{
    (void)choices;
    return sh_settings_read_switch(text, value);
}

static bool parse_CHOICE(const char *text, const char *choices, void *value)
{
    int index = index_in_list(text, choices);
    *(sh_setting_CHOICE *)value = index < 0 ? 0 : index;
    return index >= 0;
}

static bool read_unsigned(const char *text, int radix, unsigned long long *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, radix);
    return *text != '-' && !*end && !errno;
}

static bool parse_COUNT(const char *text, const char *choices, void *value)
{
    (void)choices;
    unsigned long long count;
    if (!read_unsigned(text, 10, &count) || count < 1 || count > INT_MAX)
        return false;
    *(sh_setting_COUNT *)value = (int)count;
    return true;
}

static bool parse_ADDRESS(const char *text, const char *choices, void *value)
{
    enum { HUGE_PAGE = 2 << 20 };
    (void)choices;
    unsigned long long address;
    if (!read_unsigned(text, 16, &address) || !address || address % HUGE_PAGE)
        return false;
    *(sh_setting_ADDRESS *)value = (uintptr_t)address;
    return true;
}

bool sh_settings_read_seconds(const char *text, double *seconds)
{
    long double number;
    if (!read_decimal(&text, &number) || (*text && strcasecmp(text, "s") != 0) || !(number < 1e9))
        return false;
    *seconds = (double)number;
    return true;
}

static bool parse_SECONDS(const char *text, const char *choices, void *value)
{
    (void)choices;
    return sh_settings_read_seconds(text, value);
}

static bool parse_TEXT(const char *text, const char *choices, void *value)
{
    (void)choices;
    size_t size = strlen(text) + 1;
    *(sh_setting_TEXT *)value = memcpy(sh_alloc(size, 1), text, size);
    return true;
}

static const struct kind
    kind_SIZE = {parse_SIZE, "a number with an optional k, m, g or t"},
    kind_PRESENCE = {parse_PRESENCE, "any value turns it on, even an empty one"},
    kind_SWITCH = {parse_SWITCH, "on, off"}, kind_CHOICE = {parse_CHOICE, NULL},
    kind_COUNT = {parse_COUNT, "a whole number from 1 up"},
    kind_ADDRESS = {parse_ADDRESS, "a multiple of 2 MiB in hexadecimal, such as 0x200000000000"},
    kind_SECONDS = {parse_SECONDS, "a number of seconds"}, kind_TEXT = {parse_TEXT, "text"};

static const struct setting {
    const char *name, *fallback, *choices, *help;
    const struct kind *kind;
    void *value;
} table[] = {
#define ROW(field, name, kind, fallback, choices, help) \
    {name, fallback, choices, help, &kind_##kind, &sh_settings.field},
    SH_SETTINGS(ROW)
#undef ROW
};

size_t sh_settings_count(void)
{
    return sizeof table / sizeof table[0];
}

struct sh_setting_info sh_settings_info(size_t index)
{
    const struct setting *setting = &table[index];
    const char *accepted = setting->kind->accepted ? setting->kind->accepted : setting->choices;
    return (struct sh_setting_info){setting->name, setting->fallback, accepted, setting->help};
}

/* What the environment says, without surrounding blanks, and under which name. */
struct given {
    char name[64];
    char *text; /* NULL if unset */
};

static struct given read_environment(const struct setting *setting)
{
    static const char standard_prefix[] = "SHMEM_";
    struct given given = {.text = NULL};
    snprintf(given.name, sizeof given.name, "%s", setting->name);
    const char *text = getenv(given.name);
    if (!text && strncmp(setting->name, standard_prefix, strlen(standard_prefix)) == 0) {
        snprintf(given.name, sizeof given.name, "SMA_%s", setting->name + strlen(standard_prefix));
        text = getenv(given.name);
    }
    if (!text)
        return given;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length || setting->kind == &kind_PRESENCE)
        given.text = memcpy(sh_alloc(length + 1, 1), text, length);
    return given;
}

bool sh_settings_load(struct sh_error *error)
{
    for (size_t i = 0; i < sh_settings_count(); i++) {
        if (table[i].kind == &kind_TEXT)
            free(*(sh_setting_TEXT *)table[i].value);
    }
    sh_settings = (struct sh_settings){0};

    bool good = true;
    for (size_t i = 0; good && i < sh_settings_count(); i++) {
        const struct setting *setting = &table[i];
        struct given given = read_environment(setting);
        const char *text = given.text ? given.text : setting->fallback;
        if ((given.text || *text) && !setting->kind->parse(text, setting->choices, setting->value))
            good = sh_fail(error, "%s=\"%.100s\" is not valid; use %s%s", given.name, text,
                           *setting->choices ? "one of: " : "", sh_settings_info(i).accepted);
        free(given.text);
    }
    sh_diag_set_debug(sh_settings.debug);
    return good;
}

enum { LONGEST_NAME = 63 };

static size_t edit_distance(const char *typed, const char *name)
{
    size_t row[LONGEST_NAME + 1], length = strlen(name);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (toupper((unsigned char)*typed) != name[j - 1]);
            size_t add_or_drop = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < add_or_drop ? replace : add_or_drop;
        }
    }
    return row[length];
}

void sh_settings_warn_unknown(void)
{
    static const char prefix[] = "SYMHEAP_";
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, prefix, strlen(prefix)) != 0)
            continue;
        char typed[LONGEST_NAME + 1];
        snprintf(typed, sizeof typed, "%.*s", (int)strcspn(*entry, "="), *entry);
        const char *nearest = table[0].name;
        for (size_t i = 1; i < sh_settings_count(); i++) {
            if (edit_distance(typed, table[i].name) < edit_distance(typed, nearest))
                nearest = table[i].name;
        }
        if (strcmp(typed, nearest) != 0)
            sh_warn(NULL, "%s is not a setting; did you mean %s?", typed, nearest);
    }
}

void sh_settings_print(FILE *stream)
{
    for (size_t i = 0; i < sh_settings_count(); i++) {
        struct sh_setting_info info = sh_settings_info(i);
        struct given given = read_environment(&table[i]);
        if (given.text)
            fprintf(stream, "  %s=%s\n", given.name, given.text);
        else if (*info.fallback)
            fprintf(stream, "  %s=%s (default)\n", info.name, info.fallback);
        else
            fprintf(stream, "  %s (unset)\n", info.name);
        fprintf(stream, "      %s\n      Values: %s.\n", info.help, info.accepted);
        free(given.text);
    }
}
