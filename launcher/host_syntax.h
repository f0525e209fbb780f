/* Reads host lists and host files. A mistake in one ends oshrun. */
#ifndef SH_LAUNCHER_HOST_SYNTAX_H
#define SH_LAUNCHER_HOST_SYNTAX_H

#include "launcher/hosts.h"

/* "a", "a:4", "[fd00::1]:4" or "a slots=4", or nothing at all. `place` is for messages. */
void hosts_add_entry(struct host_list *hosts, char *entry, const char *place);
/* "a,b:4" */
void hosts_add_list(struct host_list *hosts, char *text);
/* An entry on each line, with comments after '#'. */
void hosts_add_file(struct host_list *hosts, const char *path);

#endif
