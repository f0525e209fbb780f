/* oshinfo's lines on the transports. Apart from the rest, so that oshinfo links no engine. */
#include "transports/engine/net.h"
#include "transports/modules/adapters.h"
#include "transports/modules/loader.h"

#include <stdio.h>

/* Empty if there is none. */
static struct sh_transport_traits taken_by_auto(const struct sh_transport_host *host)
{
    struct sh_transport_traits traits = {0};
    struct sh_error reason;
    const struct sh_transport *transport =
        sh_transport_open_choice(SH_TRANSPORT_AUTO, host, &traits, &reason);
    if (transport)
        transport->close();
    return traits;
}

void sh_net_describe(void (*print)(const char *name, const char *text))
{
    static struct sh_transport_host host = {.npes = 2, .alloc = sh_alloc};
    host.adapter = sh_adapter_find();
    print("RDMA device", host.adapter ? host.adapter : "none");
    struct sh_transport_traits taken = taken_by_auto(&host);
    for (size_t index = 0; sh_transport_name(index); index++) {
        struct sh_transport_traits traits;
        struct sh_error reason;
        char line[sizeof reason.text + 32];
        const struct sh_transport *transport = sh_transport_open_at(index, &host, &traits, &reason);
        if (transport) {
            snprintf(line, sizeof line, "%s%s%s%s", traits.name,
                     strcmp(traits.name, taken.name) == 0 ? " (auto takes this)" : "",
                     *traits.passed_over ? "; cannot open " : "", traits.passed_over);
            transport->close();
        } else {
            snprintf(line, sizeof line, "not usable: %s", reason.text);
        }
        print(sh_transport_name(index), line);
    }
}
