#include "launcher/policy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PARTS "hwthread, core, l1cache, l2cache, l3cache, numa"

static const char *const level_names[] = {
    [LEVEL_HWTHREAD] = "hwthread", [LEVEL_CORE] = "core",  [LEVEL_L1] = "l1cache",
    [LEVEL_L2] = "l2cache",        [LEVEL_L3] = "l3cache", [LEVEL_NUMA] = "numa",
    [LEVEL_PACKAGE] = "package",   [LEVEL_HOST] = "node"};

static const char *const rank_names[] = {
    [RANK_SLOT] = "slot", [RANK_NODE] = "node", [RANK_FILL] = "fill", [RANK_SPAN] = "span"};

const char *policy_level_name(enum level level)
{
    return level_names[level];
}

const char *policy_rank_name(enum rank_choice rank)
{
    return rank_names[rank];
}

/* prterun takes abbreviations, such as L3 and hwt. `shortest` keeps them apart. */
static bool spells(const char *word, const char *name, size_t shortest)
{
    return strlen(word) >= shortest && strncasecmp(word, name, strlen(word)) == 0;
}

static bool find_level(const char *word, enum level *level)
{
    const char *name = spells(word, "socket", 2)  ? "package"
                       : spells(word, "board", 2) ? "node"
                                                  : word;
    for (*level = LEVEL_HWTHREAD; *level <= LEVEL_HOST; ++*level) {
        if (spells(name, level_names[*level], 2))
            return true;
    }
    return false;
}

/* Open MPI 4 has commas between modifiers, but "pe-list=0,2" has them within its value. */
static struct words split(const char *text)
{
    struct words fields = {0};
    char *copy = format_text("%s", text);
    for (char *rest = copy; rest;) {
        bool has_list = strncasecmp(rest, "pe-list", 7) == 0 || strncasecmp(rest, "file", 4) == 0;
        words_add(&fields, trim(strsep(&rest, has_list ? ":" : ":,")));
    }
    free(copy);
    return fields;
}

static void take_map_modifier(struct policy *policy, const char *word)
{
    if (strncasecmp(word, "pe=", 3) == 0 && parse_count(word + 3, &policy->cpus_per_pe))
        return;
    if (spells(word, "hwtcpus", 2) || spells(word, "corecpus", 2))
        policy->cpus_are_hwthreads = spells(word, "hwtcpus", 2);
    else if (spells(word, "oversubscribe", 2))
        policy->allows_oversubscription = true;
    else if (spells(word, "nooversubscribe", 3))
        policy->forbids_oversubscription = true;
    else if (spells(word, "span", 2))
        policy->spans_hosts = true;
    else
        words_add(&policy->prterun_words, word);
}

/* Returns the fields that are left. */
static char **take_map_policy(struct policy *policy, char **fields)
{
    const char *word = *fields++;
    policy->map = MAP_LEVEL;
    if (strcasecmp(word, "ppr") == 0 && fields[0] && fields[1] &&
        find_level(fields[1], &policy->map_level) && parse_count(fields[0], &policy->pes_per_part))
        return fields + 2;
    if (!*word && *fields) {
        policy->map = MAP_DEFAULT;
    } else if (spells(word, "slot", 2)) {
        policy->map = MAP_SLOT;
    } else if (!find_level(word, &policy->map_level)) {
        policy->map = MAP_PRTERUN;
        words_add(&policy->prterun_words, word);
    }
    return fields;
}

void policy_take_map_by(struct policy *policy, const char *text)
{
    policy->map_text = text;
    policy->pes_per_part = 0;
    words_free(&policy->prterun_words);
    struct words fields = split(text);
    for (char **field = take_map_policy(policy, fields.items); *field; field++)
        take_map_modifier(policy, *field);
    words_free(&fields);
}

void policy_take_bind_to(struct policy *policy, const char *text)
{
    struct words fields = split(text);
    const char *word = fields.items[0];
    if (strcasecmp(word, "auto") == 0)
        policy->bind = BIND_AUTO;
    else if (strcasecmp(word, "none") == 0)
        policy->bind = BIND_NONE;
    else if (find_level(word, &policy->bind_level))
        policy->bind = policy->bind_level == LEVEL_HOST ? BIND_NONE : BIND_LEVEL;
    else
        quit(STATUS_USAGE, "--bind-to '%s' is not known; give auto, none, " PARTS " or socket",
             text);
    for (char **field = fields.items + 1; *field; field++) {
        /* Hydra's "core:4" is four cores for each. */
        if (policy->bind == BIND_LEVEL && policy->bind_level <= LEVEL_CORE &&
            parse_count(*field, &policy->cpus_per_pe))
            continue;
        if (spells(*field, "overload-allowed", 2))
            policy->may_overload = true;
        else if (!spells(*field, "if-supported", 2)) /* Linux supports it */
            quit(STATUS_USAGE,
                 "--bind-to '%s': '%s' is not a modifier; give overload-allowed or if-supported",
                 text, *field);
    }
    words_free(&fields);
}

void policy_take_rank_by(struct policy *policy, const char *text)
{
    struct words fields = split(text);
    enum rank_choice rank = RANK_SLOT;
    while (rank <= RANK_SPAN && !spells(fields.items[0], rank_names[rank], 2))
        rank++;
    /* Open MPI 4 names the part to go round. PEs in the order of their cores fill each in turn. */
    enum level level;
    if (rank > RANK_SPAN && find_level(fields.items[0], &level))
        rank = level <= LEVEL_CORE ? RANK_FILL : RANK_SLOT;
    if (fields.count == 2 && rank <= RANK_SPAN)
        rank = spells(fields.items[1], "fill", 2)   ? RANK_FILL
               : spells(fields.items[1], "span", 2) ? RANK_SPAN
                                                    : RANK_DEFAULT;
    if (rank == RANK_DEFAULT || rank > RANK_SPAN || fields.count > 2)
        warn_that("--rank-by '%s' has no effect; give slot, node, fill or span", text);
    else
        policy->rank = rank;
    words_free(&fields);
}

bool policy_spares_this_host(const struct policy *policy)
{
    for (size_t i = 0; i < policy->prterun_words.count; i++) {
        if (spells(policy->prterun_words.items[i], "nolocal", 3))
            return true;
    }
    return false;
}

static void settle_cpus_per_pe(struct policy *policy)
{
    if (policy->bind == BIND_NONE) {
        warn_that("--bind-to none leaves the PEs unbound, though each was to have %d CPUs",
                  policy->cpus_per_pe);
        policy->cpus_per_pe = 0;
        return;
    }
    if (policy->bind == BIND_LEVEL && policy->bind_level > LEVEL_CORE)
        warn_that("--bind-to %s has no effect, as each PE is bound to its %d CPUs",
                  level_names[policy->bind_level], policy->cpus_per_pe);
    policy->bind = BIND_LEVEL;
    policy->bind_level = policy->cpus_are_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    /* Several CPUs do not fit in one, so the PEs take them in order. */
    if (policy->map == MAP_DEFAULT || (policy->map == MAP_LEVEL && !policy->pes_per_part &&
                                       policy->map_level <= policy->bind_level))
        policy->map = MAP_SLOT;
}

void policy_settle(struct policy *policy)
{
    bool maps_to_parts = policy->map == MAP_LEVEL && policy->map_level != LEVEL_HOST;
    if ((maps_to_parts && policy->map_level == LEVEL_HWTHREAD) ||
        (policy->bind == BIND_LEVEL && policy->bind_level == LEVEL_HWTHREAD))
        policy->cpus_are_hwthreads = true;
    if (policy->cpus_per_pe)
        settle_cpus_per_pe(policy);
    if (maps_to_parts && (policy->bind == BIND_DEFAULT || policy->bind == BIND_AUTO)) {
        /* Without a binding, the kernel would put each PE where it pleased. */
        policy->bind = BIND_LEVEL;
        policy->bind_level = policy->map_level;
        policy->binding_is_implied = true;
    } else if (policy->map == MAP_DEFAULT && policy->bind == BIND_LEVEL &&
               policy->bind_level != LEVEL_CORE) {
        /* Packed together, the PEs would leave whole sockets or cores idle. */
        policy->map = MAP_LEVEL;
        policy->map_level = policy->bind_level > LEVEL_CORE ? policy->bind_level : LEVEL_CORE;
    }
}
