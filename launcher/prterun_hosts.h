/* Hands prterun a list of hosts. */
#ifndef SH_LAUNCHER_PRTERUN_HOSTS_H
#define SH_LAUNCHER_PRTERUN_HOSTS_H

#include "launcher/hosts.h"
#include "launcher/support.h"

/* A list that --host cannot carry goes in a file that has no name, and so cannot be left behind.
 * `is_shown` says that the command is for a shell to run. */
void prterun_add_hosts(struct words *command, const struct host_list *hosts, bool is_shown);

/* Before a shown command: prints what makes that file, if it needs one. */
void prterun_show_host_file(const struct host_list *hosts);

#endif
