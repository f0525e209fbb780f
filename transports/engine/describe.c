/* oshinfo's lines on the transports. Apart from the rest, so that oshinfo links no engine. */
#include "transports/engine/net.h"
#include "transports/modules/loader.h"

#include <stdio.h>

void sh_net_describe(void (*print)(const char *name, const char *text))
{
    static const struct sh_transport_host host = {.npes = 2, .host_size = 1, .alloc = sh_alloc};
    bool taken = false;
    for (size_t index = 0; sh_transport_name(index); index++) {
        struct sh_transport_traits traits;
        struct sh_error reason;
        char line[sizeof reason.text + 32];
        const struct sh_transport *transport = sh_transport_open_at(index, &host, &traits, &reason);
        if (transport) {
            snprintf(line, sizeof line, "%s%s", traits.name, taken ? "" : " (auto takes this)");
            transport->close();
            taken = true;
        } else {
            snprintf(line, sizeof line, "not usable: %s", reason.text);
        }
        print(sh_transport_name(index), line);
    }
}
