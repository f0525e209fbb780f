#include "launcher/hosts.h"

#include "launcher/support.h"

#include <ctype.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static int add_slots(int a, int b)
{
    return a > INT_MAX - b ? INT_MAX : a + b;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct host *)a)->name, ((const struct host *)b)->name);
}

void hosts_add(struct host_list *hosts, struct host mention)
{
    char *user_end = strchr(mention.name, '@');
    for (char *c = user_end ? user_end : mention.name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct host **known = tfind(&mention, &hosts->by_name, compare_names);
    if (known) {
        (*known)->slots = add_slots((*known)->slots, mention.slots);
        (*known)->max_slots = add_slots((*known)->max_slots, mention.max_slots);
        return;
    }
    struct host *host = sh_alloc(1, sizeof *host);
    *host = (struct host){format_text("%s", mention.name), mention.slots, mention.max_slots};
    if (!tsearch(host, &hosts->by_name, compare_names))
        quit(EXIT_FAILURE, "out of memory");
    hosts->items = resize(hosts->items, (size_t)hosts->count + 1, sizeof(struct host *));
    hosts->items[hosts->count++] = host;
}

int hosts_total_slots(const struct host_list *hosts)
{
    int total = 0;
    for (int i = 0; i < hosts->count; i++)
        total = add_slots(total, hosts->items[i]->slots);
    return total;
}

int hosts_total_max_slots(const struct host_list *hosts)
{
    int total = 0;
    for (int i = 0; i < hosts->count; i++)
        total = add_slots(total, hosts->items[i]->max_slots);
    return total;
}

static bool is_this_host(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    if (strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
        strcmp(name, "::1") == 0 || strcasecmp(name, own) == 0)
        return true;
    own[strcspn(own, ".")] = '\0';
    return strcasecmp(name, own) == 0;
}

bool hosts_are_this_one(const struct host_list *hosts)
{
    for (int i = 0; i < hosts->count; i++) {
        if (!is_this_host(hosts->items[i]->name))
            return false;
    }
    return true;
}

/* prterun fills the slots, in order or in turn, and then spreads the other PEs evenly. */
static int *count_pes(const struct host_list *hosts, const struct host_load *load)
{
    int *counts = sh_alloc((size_t)hosts->count, sizeof *counts), left = load->npes;
    for (int before = 0; left > 0 && left != before;) {
        before = left;
        for (int i = 0; i < hosts->count; i++) {
            int room = (load->per_host ? load->per_host : hosts->items[i]->slots) - counts[i];
            int taken = load->takes_turns && room > 0 ? 1 : room;
            counts[i] += taken < left ? taken : left;
            left -= taken < left ? taken : left;
        }
    }
    for (int i = 0; i < hosts->count; i++)
        counts[i] += left / hosts->count + (i < left % hosts->count);
    return counts;
}

int hosts_load_here(const struct host_list *hosts, const struct host_load *load)
{
    if (hosts->count == 0)
        return 0;
    int *counts = count_pes(hosts, load), here = 0;
    for (int i = 0; i < hosts->count && !here; i++)
        here = is_this_host(hosts->items[i]->name) ? counts[i] : 0;
    free(counts);
    return here;
}

void hosts_make_room(struct host_list *hosts, int npes)
{
    if (hosts->count == 0 || npes <= hosts_total_slots(hosts))
        return;
    int *counts = count_pes(hosts, &(struct host_load){.npes = npes});
    for (int i = 0; i < hosts->count; i++)
        hosts->items[i]->slots = counts[i];
    free(counts);
}

void hosts_warn_of_excess(const struct host_list *hosts, const struct host_load *load)
{
    if (!hosts_total_max_slots(hosts))
        return;
    int *counts = count_pes(hosts, load), first = 0, exceeded = 0;
    for (int i = hosts->count - 1; i >= 0; i--) {
        if (hosts->items[i]->max_slots && counts[i] > hosts->items[i]->max_slots) {
            first = i;
            exceeded++;
        }
    }
    const struct host *host = hosts->items[first];
    if (exceeded == 1)
        warn_that("%s gets %d PEs, more than its max_slots=%d", host->name, counts[first],
                  host->max_slots);
    else if (exceeded)
        warn_that("%s gets %d PEs, more than its max_slots=%d; %d hosts in all exceed theirs",
                  host->name, counts[first], host->max_slots, exceeded);
    free(counts);
}
