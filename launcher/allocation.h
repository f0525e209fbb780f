/* The hosts that a batch system has given the script that runs oshrun. */
#ifndef SH_LAUNCHER_ALLOCATION_H
#define SH_LAUNCHER_ALLOCATION_H

#include "launcher/hosts.h"

/* The name of the batch system, if it has given more than one host; otherwise NULL. Adds them to
 * the empty list `allocated` if prterun finds them by itself, and otherwise to `hosts`. */
const char *allocation_find(struct host_list *hosts, struct host_list *allocated);

#endif
