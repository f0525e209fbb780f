#include "launcher/flux.h"

#include "launcher/host_syntax.h"
#include "launcher/support.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The words that a command prints; none if it fails. */
static struct words ask(const char *command)
{
    struct words words = {0};
    FILE *answer = popen(command, "re");
    if (!answer)
        return words;
    for (char *word; fscanf(answer, "%ms", &word) == 1; free(word))
        words_add(&words, word);
    if (pclose(answer) != 0)
        words_free(&words);
    return words;
}

/* -1 if there is no answer. */
static long ask_number(const char *command)
{
    struct words words = ask(command);
    long number = words.count == 1 && isdigit((unsigned char)*words.items[0])
                      ? strtol(words.items[0], NULL, 10)
                      : -1;
    words_free(&words);
    return number;
}

/* Reads one range of a set such as "3" or "[0-3,8]". Returns false after the last. */
static bool next_range(char **text, long *first, long *last)
{
    if (**text == '[' || **text == ',')
        ++*text;
    if (!isdigit((unsigned char)**text))
        return false;
    *first = *last = strtol(*text, text, 10);
    if (**text == '-')
        *last = strtol(*text + 1, text, 10);
    return true;
}

/* Such as "rank[0-1]/core[0-35],gpu[0-3]". A rank is an index into `names`. */
static bool add_resources(struct host_list *hosts, const struct words *names, char *text)
{
    char *cores = strstr(text, "core");
    if (strncmp(text, "rank", 4) != 0)
        return false;
    long first, last, slots = 0;
    for (char *rest = cores ? cores + 4 : ""; next_range(&rest, &first, &last);)
        slots += last - first + 1;
    for (char *rest = text + 4; slots > 0 && next_range(&rest, &first, &last);) {
        if ((size_t)last >= names->count)
            return false;
        for (long rank = first; rank <= last; rank++) {
            char *entry = format_text("%s slots=%ld", names->items[rank], slots);
            hosts_add_entry(hosts, entry, "the Flux allocation");
            free(entry);
        }
    }
    return true;
}

static void add_hosts(struct host_list *hosts)
{
    struct words names = ask("flux hostlist --expand instance");
    struct words resources = ask("flux resource list --states=up --no-header --format={rlist}");
    bool is_understood = true;
    for (size_t i = 0; i < resources.count; i++)
        is_understood &= add_resources(hosts, &names, resources.items[i]);
    if (!is_understood || hosts->count == 0)
        warn_that("'flux hostlist' and 'flux resource list' do not tell all hosts of this "
                  "allocation; name them with --host or --hostfile");
    words_free(&resources);
    words_free(&names);
}

bool flux_find_allocation(struct host_list *hosts)
{
    /* A task of "flux run" has FLUX_JOB_ID, and only its own share of one host. */
    if (!getenv("FLUX_URI") || !*getenv("FLUX_URI") || getenv("FLUX_JOB_ID"))
        return false;
    long size = ask_number("flux getattr size 2>/dev/null");
    if (size < 0)
        warn_that("FLUX_URI is set, but 'flux getattr size' fails, so Flux's hosts are not used");
    /* The instance of another user is that of the whole cluster. */
    if (size < 0 || ask_number("flux getattr security.owner") != (long)getuid())
        return false;
    if (size > 1)
        add_hosts(hosts);
    return true;
}
