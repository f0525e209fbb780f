#include "transports/modules/ofi_choice.h"

#include "base/range.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ADAPTERS = 64 };

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Providers */

static bool is_ipv4(const struct fi_info *offer)
{
    return offer->src_addr && offer->addr_format == FI_SOCKADDR_IN;
}

static bool is_loopback(const struct fi_info *offer)
{
    if (is_ipv4(offer))
        return ntohl(((const struct sockaddr_in *)offer->src_addr)->sin_addr.s_addr) >>
                   IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    const struct sockaddr_in6 *address = offer->src_addr;
    return address && offer->addr_format == FI_SOCKADDR_IN6 &&
           IN6_IS_ADDR_LOOPBACK(&address->sin6_addr);
}

/* `device` is "name:port". efa's domains are "name-rdm". */
static bool is_on_device(const struct fi_info *offer, const char *device)
{
    size_t length = strcspn(device, ":");
    const char *domain = offer->domain_attr->name;
    return strncmp(domain, device, length) == 0 &&
           (!domain[length] || same(domain + length, "-rdm"));
}

/* Higher is better, and 0 is unfit. Among equals, libfabric's own order holds. */
static int merit(const struct fi_info *offer, const struct sh_transport_host *host)
{
    enum { IPV4 = 1, PER_RANK = 2, REACHES = 16, ADAPTER = 32, PREFERRED = 64 };
    _Static_assert(SH_OFI_HIGHEST_RANK * PER_RANK + IPV4 < REACHES, "a rank decides last");
    struct sh_ofi_provider provider = sh_ofi_provider_of(offer, host);
    if (!provider.rank || offer->ep_attr->max_msg_size < SH_MIN_MESSAGE)
        return 0;
    if (provider.on_adapter)
        return (host->device && is_on_device(offer, host->device) ? PREFERRED : ADAPTER) +
               provider.rank * PER_RANK;
    const char *named = getenv(provider.device_variable), *filter = getenv("FI_PROVIDER");
    bool reaches = is_loopback(offer) == host->one_host;
    bool is_only_choice =
        provider.rank == 1 && filter && same(filter, offer->fabric_attr->prov_name);
    if (host->one_host && !reaches && !named && !is_only_choice)
        return 0;
    /* Or another provider on another device would win over the one that the user asked for. */
    reaches |= !host->one_host && named && same(named, offer->domain_attr->name);
    return (reaches ? REACHES : 0) + provider.rank * PER_RANK + (is_ipv4(offer) ? IPV4 : 0);
}

static const struct fi_info *best_of(const struct fi_info *offers,
                                     const struct sh_transport_host *host)
{
    const struct fi_info *best = NULL;
    int best_merit = 0;
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        int own_merit = merit(offer, host);
        if (own_merit > best_merit) {
            best = offer;
            best_merit = own_merit;
        }
    }
    return best;
}

/* Adapters */

/* Whether PEs on the two can talk to each other. */
static bool share_network(const struct fi_info *a, const struct fi_info *b)
{
    return same(a->fabric_attr->prov_name, b->fabric_attr->prov_name) &&
           same(a->fabric_attr->name, b->fabric_attr->name) && a->addr_format == b->addr_format;
}

static bool share_device(const struct fi_info *a, const struct fi_info *b)
{
    return share_network(a, b) && same(a->domain_attr->name, b->domain_attr->name);
}

static bool is_on_numa_node(const struct fi_info *offer, unsigned node)
{
    if (!offer->nic || !offer->nic->bus_attr || offer->nic->bus_attr->bus_type != FI_BUS_PCI)
        return false;
    const struct fi_pci_attr *pci = &offer->nic->bus_attr->attr.pci;
    char path[64], line[16];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.%x/numa_node", pci->domain_id,
             pci->bus_id, pci->device_id, pci->function_id);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_on = fgets(line, sizeof line, file) && strtol(line, NULL, 10) == (long)node;
    fclose(file);
    return is_on;
}

struct adapters {
    const struct fi_info *offers[MOST_ADAPTERS];
    size_t count;
};

static void add_if_new(struct adapters *adapters, const struct fi_info *offer)
{
    for (size_t i = 0; i < adapters->count; i++)
        if (share_device(adapters->offers[i], offer))
            return;
    if (adapters->count < MOST_ADAPTERS)
        adapters->offers[adapters->count++] = offer;
}

/* Of the adapters that are as good as `best`, a host's PEs take turns among the nearest. */
static const struct fi_info *share_of(const struct fi_info *best,
                                      const struct sh_transport_host *host)
{
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    struct adapters all = {{best}, 1}, near = {.count = 0};
    for (const struct fi_info *offer = best; offer; offer = offer->next) {
        if (!share_network(offer, best) || merit(offer, host) != merit(best, host))
            continue;
        add_if_new(&all, offer);
        if (is_on_numa_node(offer, node))
            add_if_new(&near, offer);
    }
    const struct adapters *mine = near.count ? &near : &all;
    /* The turns come round whether ranks fill one NUMA node first, or alternate among them. */
    size_t nodes = sh_max(all.count / mine->count, 1), rank = (size_t)host->host_rank;
    return mine->offers[(rank / nodes + rank % nodes) % mine->count];
}

/* Offers */

/* No ordering and no atomics are asked for, and every registration mode that we can honour is
 * offered, so that as many providers as possible qualify. */
static struct fi_info *list_offers(void)
{
    struct fi_info *hints = fi_allocinfo(), *offers = NULL;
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
    /* Asked for less than 1.18, efa emulates RDMA on some adapters and aborts on others. */
    uint32_t version = fi_version() < FI_VERSION(1, 18) ? FI_VERSION(1, 9) : FI_VERSION(1, 18);
    fi_getinfo(version, NULL, NULL, 0, hints, &offers);
    fi_freeinfo(hints);
    return offers;
}

/* Moves the offers for the device of `failed`, itself included, from one list to the other. */
static void set_aside(struct fi_info **offers, const struct fi_info *failed, struct fi_info **aside)
{
    for (struct fi_info *offer; (offer = *offers);) {
        if (share_device(offer, failed)) {
            *offers = offer->next;
            offer->next = *aside;
            *aside = offer;
        } else {
            offers = &offer->next;
        }
    }
}

bool sh_ofi_choose(const struct sh_transport_host *host,
                   bool (*take)(const struct fi_info *offer, struct sh_error *reason),
                   struct sh_error *error)
{
    sh_ofi_set_defaults(host);
    struct fi_info *offers = list_offers(), *failed = NULL;
    const struct fi_info *offer;
    error->text[0] = '\0';
    while ((offer = best_of(offers, host))) {
        if (sh_ofi_provider_of(offer, host).on_adapter)
            offer = share_of(offer, host);
        struct sh_error reason;
        if (take(offer, &reason))
            break;
        if (!failed)
            snprintf(error->text, sizeof error->text, "%.40s on %.60s: %.200s",
                     offer->fabric_attr->prov_name, offer->domain_attr->name, reason.text);
        set_aside(&offers, offer, &failed);
    }
    bool is_taken = offer;
    const char *filter = getenv("FI_PROVIDER");
    if (!is_taken && !failed)
        snprintf(error->text, sizeof error->text,
                 "no libfabric provider%s%.100s offers FI_EP_RDM with FI_MSG, FI_RMA and "
                 "FI_DELIVERY_COMPLETE on a usable device",
                 filter ? " in FI_PROVIDER=" : "", filter ? filter : "");
    fi_freeinfo(offers);
    fi_freeinfo(failed);
    return is_taken;
}
