/* Which hosts a job is to run on. */
#ifndef SH_LAUNCHER_HOSTS_H
#define SH_LAUNCHER_HOSTS_H

#include <stdbool.h>

struct host {
    char *name;
    int slots;     /* each mention without a count adds one */
    int max_slots; /* or 0 */
};

struct host_list {
    struct host **items;
    int count;
    void *by_name; /* a tree of tsearch's */
};

/* Copies the name, in lower case. A host that is in the list already gains the slots. */
void hosts_add(struct host_list *hosts, struct host mention);

int hosts_total_slots(const struct host_list *hosts);
int hosts_total_max_slots(const struct host_list *hosts);
bool hosts_are_this_one(const struct host_list *hosts);

struct host_load {
    int npes;
    int per_host;     /* 0 for as many as it has slots */
    bool takes_turns; /* the hosts get one PE at a time */
};

/* How many of the PEs this host gets. */
int hosts_load_here(const struct host_list *hosts, const struct host_load *load);

/* Raises the slots until they hold `npes`, as prterun would overfill them. */
void hosts_make_room(struct host_list *hosts, int npes);

/* Warns if a host gets more PEs than its max_slots. */
void hosts_warn_of_excess(const struct host_list *hosts, const struct host_load *load);

#endif
