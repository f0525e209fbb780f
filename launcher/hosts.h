/* Which hosts a job is to run on. A mistake in a list or a file ends oshrun. */
#ifndef SH_LAUNCHER_HOSTS_H
#define SH_LAUNCHER_HOSTS_H

#include <stdbool.h>

struct host {
    char *name;
    int slots; /* each mention without a count adds one */
};

struct host_list {
    struct host *items;
    int count;
};

/* "a,b:4" */
void hosts_add_list(struct host_list *hosts, char *text);
/* A line for each host: "a", "a:4" or "a slots=4", with comments after '#'. */
void hosts_add_file(struct host_list *hosts, const char *path);

int hosts_total_slots(const struct host_list *hosts);
bool hosts_are_this_one(const struct host_list *hosts);

/* The name of the batch system, if it has given this job more than one host. Otherwise NULL. */
const char *hosts_batch_system(void);

#endif
