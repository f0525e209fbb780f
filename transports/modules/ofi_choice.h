/* The choice among libfabric's providers and their devices. */
#ifndef SH_TRANSPORTS_MODULES_OFI_CHOICE_H
#define SH_TRANSPORTS_MODULES_OFI_CHOICE_H

#include "transports/modules/ofi_providers.h"

/* Calls `take` on the offers that fit the job, the best first, until it returns true. An offer
 * lasts only for that call. `error` tells why none was taken or, even on success, why the first one
 * was not. */
bool sh_ofi_choose(const struct sh_transport_host *host,
                   bool (*take)(const struct fi_info *offer, struct sh_error *reason),
                   struct sh_error *error);

#endif
