/* What Symheap knows of each libfabric provider, beyond what an offer says. */
#ifndef SH_TRANSPORTS_MODULES_OFI_PROVIDERS_H
#define SH_TRANSPORTS_MODULES_OFI_PROVIDERS_H

#include "transports/modules/module.h"

#include <rdma/fabric.h>

enum { SH_OFI_HIGHEST_RANK = 7 };

struct sh_ofi_provider {
    /* Among those on an adapter, or among the others. Higher is better, and 0 is unfit. */
    int rank;
    bool on_adapter, one_sided, writes_linger; /* as in struct sh_transport_traits */
    bool descriptor_fires;                     /* for traffic that no call has seen yet */
    const char *device_variable;               /* names the interface of one on sockets */
    const char *protocol;                      /* its name, if the provider speaks several */
};

struct sh_ofi_provider sh_ofi_provider_of(const struct fi_info *offer,
                                          const struct sh_transport_host *host);

/* Sets the variables that libfabric reads when it is first called, unless the user has. */
void sh_ofi_set_defaults(const struct sh_transport_host *host);

/* The traits' `lasting_variable`, of those defaults. */
char *sh_ofi_lasting_default(const struct fi_info *offer);

#endif
