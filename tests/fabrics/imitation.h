/* Symheap's libfabric module over a shim, which makes tcp;ofi_rxm on loopback behave as another
 * provider's manual allows. It aborts the process if the module breaks that provider's rules.
 * IMITATE names the fabric, from the table in imitation.c. With IMITATE_LOCKING, its
 * registrations are said to count towards ulimit -l. */
#ifndef TESTS_FABRICS_IMITATION_H
#define TESTS_FABRICS_IMITATION_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <stdbool.h>

struct imitated {
    const char *name;
    /* What its offers say. They come before TCP's unless `listed_last`. */
    const char *provider, *fabric, *device_prefix;
    int devices, mr_mode;
    bool listed_last;
    bool has_no_adapter; /* the host has none */
    uint32_t version;    /* of libfabric, if not the real one */
    int npes;            /* of the job, if not the real number */

    unsigned broken_devices; /* a bit for each that fails to open */
    size_t largest_send;     /* if not the offer's largest message */
    enum { WAITS, WAIT_IS_SILENT, WAIT_IS_ABSENT } wait;
    const char *wait_needs_off; /* a variable that has to be 0 for a wait object */
    const char *needs_variable; /* one without which it aborts under load */
    uint32_t least_version;     /* of the interface that is asked for */
    bool needs_monitor;         /* of memory, for its cache of registrations */
    bool is_busy;               /* any call may return -FI_EAGAIN */
    bool fails_writes;          /* with a cause of its own */
};

extern const struct imitated *imitated;
/* The offer behind all the imitated ones. */
extern struct fi_info *true_offer;
extern bool wait_is_ruled_out; /* by `wait_needs_off` */

void imitation_require(bool holds, const char *rule);

/* Each takes over an object's calls. */
void imitate_domain(struct fid_domain *domain);
void imitate_regions(struct fid_domain *domain);

/* Of regions.c. */
void require_registered(const void *descriptor, const void *buffer, size_t size, uint64_t access);
bool has_bound_regions(const struct fid *endpoint);
/* An endpoint's posted receives use the region until they are cancelled or it closes. */
void note_receiver(void *descriptor, const struct fid *endpoint);
void forget_receiver(const struct fid *endpoint);

#endif
