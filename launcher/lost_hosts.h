/* Ends a job whose link to a host is cut. Left alone, prterun and its daemons wait for each other
 * for a quarter of an hour. */
#ifndef SH_LAUNCHER_LOST_HOSTS_H
#define SH_LAUNCHER_LOST_HOSTS_H

#include "launcher/support.h"

/* The PEs' SYMHEAP_PEER_TIMEOUT in whole seconds, or 0 for none. They report a bad one. */
int lost_hosts_patience(const struct words *of_job);

/* Adds to prterun's command. */
void lost_hosts_add_keepalive(struct words *command, int patience);

/* Call it just before this process becomes prterun. */
void lost_hosts_watch(int patience);

#endif
