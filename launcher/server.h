/* The PMIx server that the PEs of a one-host job talk to. */
#ifndef SH_LAUNCHER_SERVER_H
#define SH_LAUNCHER_SERVER_H

#include "launcher/options.h"

#include <hwloc.h>

enum server_event_kind {
    SERVER_CONNECTED,
    SERVER_IDLE, /* after shmem_finalize; SERVER_CONNECTED comes again when that ends */
    SERVER_FINALIZED,
    SERVER_ABORTED,
    SERVER_STRANDED, /* all the other PEs wait in a fence for one that has left; `pe` is unset */
};

struct server_event {
    enum server_event_kind kind;
    int pe;
    int status; /* of an abort */
};

/* Returns a descriptor that is readable while there are events. */
int server_start(const struct options *options, hwloc_topology_t topology);

/* Returns false if there is none now. A PE's event is here before its PMIx call returns. */
bool server_next_event(struct server_event *event);

/* For the PMI server, on its thread. */
void server_post_abort(int pe, int status);

/* Adds what a PE needs to find the server. */
void server_add_environment(int pe, struct words *environment);

#endif
