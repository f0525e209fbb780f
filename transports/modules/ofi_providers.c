#include "transports/modules/ofi_providers.h"

#include "base/range.h"
#include "transports/modules/adapters.h"

#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* By the start of the provider's name. A vendor's own comes before verbs, which its adapter may
 * offer too. Only some promise RDMA that needs no CPU at the target. */
static const struct {
    const char *name;
    struct sh_ofi_provider facts;
} known[] = {
    {"cxi", {7, .on_adapter = true, .one_sided = true, .descriptor_fires = true}},
    {"efa", {7, .on_adapter = true, .descriptor_fires = true}},
    {"psm2", {6, .on_adapter = true}},
    {"opx", {6, .on_adapter = true}},
    {"verbs;ofi_rxm",
     {5, .on_adapter = true, .one_sided = true, .writes_linger = true, .descriptor_fires = true}},
    {"psm3", {4, .on_adapter = true}},
    {"verbs", {2, .on_adapter = true}}, /* datagrams, with RDMA emulated */

    {"tcp", {5, .descriptor_fires = true, .device_variable = "FI_TCP_IFACE"}},
    {"net", {4, .descriptor_fires = true, .device_variable = "FI_NET_IFACE"}},
    {"sockets", {3, .descriptor_fires = true, .device_variable = "FI_SOCKETS_IFACE"}},
    {"udp", {2, .descriptor_fires = true, .device_variable = "FI_UDP_IFACE"}},

    {"shm", {0}},
    {"sm2", {0}},
};

static const struct sh_ofi_provider unknown = {3, .on_adapter = true};

static bool is_provider(const struct fi_info *offer, const char *name)
{
    const char *full_name = offer->fabric_attr->prov_name;
    size_t length = strlen(name);
    return strncmp(full_name, name, length) == 0 &&
           (!full_name[length] || full_name[length] == ';');
}

static struct sh_ofi_provider look_up(const struct fi_info *offer)
{
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (is_provider(offer, known[i].name))
            return known[i].facts;
    return unknown;
}

struct sh_ofi_provider sh_ofi_provider_of(const struct fi_info *offer,
                                          const struct sh_transport_host *host)
{
    /* These two also run on sockets, under the same name. */
    if (is_provider(offer, "psm3") && (!host->adapter || if_nametoindex(offer->domain_attr->name)))
        return (struct sh_ofi_provider){1, .device_variable = "PSM3_NIC"};
    if (is_provider(offer, "ucx") && !host->adapter)
        return (struct sh_ofi_provider){1, .device_variable = "UCX_NET_DEVICES"};

    struct sh_ofi_provider provider = look_up(offer);
    if (is_provider(offer, "cxi") && fi_version() < FI_VERSION(2, 1))
        provider.descriptor_fires = false;
    if (is_provider(offer, "efa") && strcmp(offer->fabric_attr->name, "efa-direct") == 0) {
        provider.one_sided = provider.writes_linger = true; /* plain efa may emulate RDMA */
        provider.protocol = "efa-direct";
    }
    return provider;
}

static void set_default(const char *variable, size_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", value);
    setenv(variable, text, 0);
}

static char shared_receives[] = "FI_OFI_RXM_USE_SRX=1";

/* The queues of ofi_rxm on verbs. */
static void size_for_job(size_t npes)
{
    enum {
        FEW_PES = 64,
        SHARED_RECEIVES = 1024,
        USUAL_UNIVERSE = 256, /* the smallest default of any version */
        LARGEST_UNIVERSE =
            2048 /* more would ask for a longer completion queue than adapters have */
    };
    /* Otherwise each connection has 2 MiB of receive buffers to itself. */
    if (npes > FEW_PES && !getenv("FI_OFI_RXM_USE_SRX"))
        putenv(shared_receives);
    const char *shares = getenv("FI_OFI_RXM_USE_SRX");
    if (shares && strcmp(shares, "1") == 0)
        set_default("FI_OFI_RXM_MSG_RX_SIZE", SHARED_RECEIVES);
    if (npes > USUAL_UNIVERSE)
        set_default("FI_UNIVERSE_SIZE", sh_min(4 * npes, LARGEST_UNIVERSE));
}

void sh_ofi_set_defaults(const struct sh_transport_host *host)
{
    if (host->adapter)
        size_for_job((size_t)host->npes);
    /* On TCP, ofi_rxm would post 4096 buffers of 16 KiB for each endpoint. On verbs it is 128. */
    set_default("FI_OFI_RXM_MSG_RX_SIZE", 128);
    /* The usual monitor patches mmap and its kin. Without one, no registration is cached; but then
     * opx does not open, and cxi registers the buffer of every message. */
    if (!sh_adapter_is_slingshot(host->adapter) && !sh_adapter_is_omni_path(host->adapter))
        setenv("FI_MR_CACHE_MONITOR", "disabled", 0);
    /* With matching in hardware alone, cxi aborts when many PEs send to one at once. */
    setenv("FI_CXI_RX_MATCH_MODE", "hybrid", 0);
    /* Symheap maps its neighbours itself, and efa has no descriptor to sleep on while it does. */
    setenv("FI_EFA_ENABLE_SHM_TRANSFER", "0", 0);
}

char *sh_ofi_lasting_default(const struct fi_info *offer)
{
    bool is_ours = getenv("FI_OFI_RXM_USE_SRX") == strchr(shared_receives, '=') + 1;
    return is_ours && is_provider(offer, "verbs;ofi_rxm") ? shared_receives : NULL;
}
