/* The host's RDMA devices, as the kernel lists them. */
#ifndef SH_TRANSPORTS_MODULES_ADAPTERS_H
#define SH_TRANSPORTS_MODULES_ADAPTERS_H

#include <stdbool.h>
#include <string.h>

/* The name of one that could carry traffic, or NULL. It lasts until the next call. */
const char *sh_adapter_find(void);

/* These take NULL too. */
static inline bool sh_adapter_is_slingshot(const char *name)
{
    return name && strncmp(name, "cxi", 3) == 0;
}

static inline bool sh_adapter_is_omni_path(const char *name)
{
    return name && (strncmp(name, "hfi1", 4) == 0 || strncmp(name, "opa", 3) == 0);
}

#endif
