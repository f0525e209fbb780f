/* The choice among libfabric's providers. */
#ifndef SH_TRANSPORTS_MODULES_OFI_PROVIDER_H
#define SH_TRANSPORTS_MODULES_OFI_PROVIDER_H

#include "transports/modules/module.h"

#include <rdma/fabric.h>

/* The best provider and device for the job, to be released with fi_freeinfo. NULL if none fits. */
struct fi_info *sh_ofi_choose(const struct sh_transport_host *host, struct sh_error *error);

/* Whether a device moves the data, and not the kernel's sockets. */
bool sh_ofi_is_rdma(const struct fi_info *info);

#endif
