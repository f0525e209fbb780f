/* The host's RDMA devices, as the kernel lists them. */
#ifndef SH_TRANSPORTS_MODULES_ADAPTERS_H
#define SH_TRANSPORTS_MODULES_ADAPTERS_H

/* The name of one that could carry traffic, or NULL. It lasts until the next call. */
const char *sh_adapter_find(void);

#endif
