/* Finding, loading and opening transport modules. */
#ifndef SH_TRANSPORTS_MODULES_LOADER_H
#define SH_TRANSPORTS_MODULES_LOADER_H

#include "transports/modules/module.h"

/* Opens the transport that the settings choose. NULL if there is none. */
const struct sh_transport *sh_transport_open(const struct sh_transport_host *host,
                                             struct sh_transport_traits *traits,
                                             struct sh_error *error);

/* The modules that ship with Symheap, in the order that `auto` tries them. NULL past the last. */
const char *sh_transport_name(size_t index);
const struct sh_transport *sh_transport_open_at(size_t index, const struct sh_transport_host *host,
                                                struct sh_transport_traits *traits,
                                                struct sh_error *error);

#endif
