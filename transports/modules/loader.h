/* Finding, loading and opening transport modules. */
#ifndef SH_TRANSPORTS_MODULES_LOADER_H
#define SH_TRANSPORTS_MODULES_LOADER_H

#include "base/settings.h"
#include "transports/modules/module.h"

/* Opens the transport that the settings choose. NULL if there is none. */
const struct sh_transport *sh_transport_open(const struct sh_transport_host *host,
                                             struct sh_transport_traits *traits,
                                             struct sh_error *error);

/* The same, whatever the settings say. Auto takes the first that finds an adapter, or else the
 * first that works. */
const struct sh_transport *sh_transport_open_choice(enum sh_transport_choice choice,
                                                    const struct sh_transport_host *host,
                                                    struct sh_transport_traits *traits,
                                                    struct sh_error *error);

/* The modules that ship with Symheap. NULL past the last. */
const char *sh_transport_name(size_t index);
const struct sh_transport *sh_transport_open_at(size_t index, const struct sh_transport_host *host,
                                                struct sh_transport_traits *traits,
                                                struct sh_error *error);

#endif
