#include "transports/modules/ofi_provider.h"

#include <netinet/in.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define API_VERSION FI_VERSION(1, 9)

/* The providers that run on sockets, best first, and the variable that names each one's device. */
static const struct {
    const char *name, *device_variable;
} socket_providers[] = {
    {"tcp", "FI_TCP_IFACE"},
    {"net", "FI_NET_IFACE"},
    {"sockets", "FI_SOCKETS_IFACE"},
    {"udp", "FI_UDP_IFACE"},
};
enum { SOCKET_PROVIDER_COUNT = sizeof socket_providers / sizeof *socket_providers };

/* Whether `text` starts with `word`, followed by its end or by one of `separators`. */
static bool starts_with_word(const char *text, const char *word, const char *separators)
{
    size_t length = strcspn(text, separators);
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

static bool is_provider(const struct fi_info *info, const char *name)
{
    return starts_with_word(info->fabric_attr->prov_name, name, ";");
}

static int socket_provider_index(const struct fi_info *info)
{
    for (int i = 0; i < SOCKET_PROVIDER_COUNT; i++)
        if (is_provider(info, socket_providers[i].name))
            return i;
    return -1;
}

bool sh_ofi_is_rdma(const struct fi_info *info)
{
    return socket_provider_index(info) < 0;
}

static bool is_ipv4(const struct fi_info *info)
{
    return info->src_addr && ((const struct sockaddr *)info->src_addr)->sa_family == AF_INET;
}

static bool is_loopback(const struct fi_info *info)
{
    if (is_ipv4(info))
        return ntohl(((const struct sockaddr_in *)info->src_addr)->sin_addr.s_addr) >>
                   IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    const struct sockaddr_in6 *address = info->src_addr;
    return address && address->sin6_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&address->sin6_addr);
}

/* Higher is better, and 0 is unfit. Among equals, libfabric's own order holds. */
static int merit(const struct fi_info *info, const struct sh_transport_host *host)
{
    enum { IPV4 = 1, PER_RANK = 2, REACHES = 16, RDMA = 32, PREFERRED = 64 };
    if (is_provider(info, "shm") || is_provider(info, "sm2") ||
        info->ep_attr->max_msg_size < SH_MIN_MESSAGE)
        return 0;
    int index = socket_provider_index(info);
    if (index < 0) {
        bool preferred =
            host->device && starts_with_word(host->device, info->domain_attr->name, ":");
        return preferred ? PREFERRED : RDMA;
    }
    const char *named = getenv(socket_providers[index].device_variable);
    bool reaches = is_loopback(info) == host->one_host;
    if (host->one_host && !reaches && !named)
        return 0;
    /* Or another provider on another device would win over the one that the user asked for. */
    reaches |= !host->one_host && named && strcmp(named, info->domain_attr->name) == 0;
    return (reaches ? REACHES : 0) + (SOCKET_PROVIDER_COUNT - index) * PER_RANK +
           (is_ipv4(info) ? IPV4 : 0);
}

/* No ordering and no atomics are asked for, and every registration mode that we can honour is
 * offered, so that as many providers as possible qualify. */
static struct fi_info *make_hints(void)
{
    struct fi_info *hints = fi_allocinfo();
    if (!hints)
        return NULL;
    hints->caps = FI_MSG | FI_RMA;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->op_flags = FI_DELIVERY_COMPLETE;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

/* Only variables say these, and libfabric reads them when it is first called. */
static void set_defaults(void)
{
    /* On TCP, ofi_rxm would post 4096 buffers of 16 KiB for each endpoint. On verbs it is 128. */
    setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
    /* The usual monitor patches mmap and its kin. Without one, no registration is cached. */
    setenv("FI_MR_CACHE_MONITOR", "disabled", 0);
}

struct fi_info *sh_ofi_choose(const struct sh_transport_host *host, struct sh_error *error)
{
    set_defaults();
    struct fi_info *hints = make_hints(), *offers = NULL, *best = NULL;
    if (hints)
        fi_getinfo(API_VERSION, NULL, NULL, 0, hints, &offers);
    int best_merit = 0;
    for (struct fi_info *offer = offers; offer; offer = offer->next) {
        if (merit(offer, host) > best_merit) {
            best = offer;
            best_merit = merit(offer, host);
        }
    }
    best = best ? fi_dupinfo(best) : NULL;
    fi_freeinfo(offers);
    fi_freeinfo(hints);
    const char *filter = getenv("FI_PROVIDER");
    if (!best)
        snprintf(error->text, sizeof error->text,
                 "no libfabric provider%s%.100s offers FI_EP_RDM with FI_MSG, FI_RMA and "
                 "FI_DELIVERY_COMPLETE on a usable device",
                 filter ? " in FI_PROVIDER=" : "", filter ? filter : "");
    return best;
}
