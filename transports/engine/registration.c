#include "transports/engine/registration.h"

#include "transports/engine/state.h"

#include <stdlib.h>

const struct sh_extent_region *sh_registration_of(struct sh_port *port, enum sh_segment segment,
                                                  size_t index)
{
    struct sh_extent_region *entry = port->regions[segment][index];
    if (entry)
        return entry;
    entry = port->regions[segment][index] = sh_alloc(1, sizeof *entry);
    struct sh_extent extent = sh_extent_at(segment, index);
    if (sh_network.traits.pins)
        sh_extent_pin(segment, index);
    entry->region =
        sh_network.transport->add_region(port->endpoint, sh_space.own[segment].base + extent.offset,
                                         extent.size, SH_WORK_READ, &entry->key);
    if (!entry->region) {
        entry->key.size = 0;
        sh_debug("cannot register %s with %s, so messages carry its data; raise ulimit -l",
                 sh_size_text(extent.size).text, sh_network.traits.name);
    }
    if (sh_network.traits.pins && segment != SH_SEGMENT_HEAP)
        sh_extents_keep_inheritable();
    return entry;
}

bool sh_registration_pack_key(struct sh_channel *channel, enum sh_segment segment, size_t extent,
                              struct sh_packed_key *key)
{
    if (extent >= sh_extent_count(segment))
        return false;
    *key = sh_registration_of(channel->port, segment, extent)->key;
    return true;
}

void sh_registrations_free(struct sh_port *port)
{
    for (size_t segment = 0; segment < SH_SEGMENT_COUNT; segment++)
        for (size_t extent = 0; extent < SH_MAX_EXTENTS; extent++)
            free(port->regions[segment][extent]);
}
