#include "transports/engine/registration.h"

#include "base/machine.h"
#include "transports/engine/state.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    /* Pinning commits memory. This much may be committed for the sake of lone operations. */
    SPARSE_ALLOWANCE = 32 << 20,
    DENSE_WITHIN = 8, /* a piece that lacks one part in so many does not count towards that */
    LOCKED_FOR_BUFFERS = 64 << 20
};

const struct sh_registration *sh_registration_of(struct sh_port *port, struct sh_place place)
{
    struct sh_registration *entry = sh_piece_find(&port->registrations, place);
    if (entry)
        return entry;
    entry = sh_piece_add(&port->registrations, sh_piece_at(place), sizeof *entry);
    struct sh_range offsets = entry->piece.offsets;
    if (sh_network.traits.pins)
        sh_extent_pin(place.segment, offsets);
    entry->region = sh_network.transport->add_region(
        port->endpoint, sh_space.own[place.segment].base + offsets.start, sh_range_size(offsets),
        SH_WORK_READ, &entry->key);
    if (entry->region) {
        port->registered_bytes += sh_range_size(offsets);
    } else {
        entry->key.size = 0;
        sh_debug("cannot register %s with %s, so messages carry its data; raise ulimit -l",
                 sh_size_text(sh_range_size(offsets)).text, sh_network.traits.name);
    }
    if (sh_network.traits.pins && place.segment != SH_SEGMENT_HEAP)
        sh_extents_keep_inheritable();
    return entry;
}

/* Only the kernel can tell: a container's root is bound by the limit, whatever capabilities it
 * seems to have. A mapping with no access takes no memory. */
static bool may_lock_more_than(size_t limit)
{
    size_t size = limit + sh_page_size();
    void *trial = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

/* Messages can do without a piece, but not without their buffers. */
static bool leaves_room_to_lock(size_t bytes)
{
    struct rlimit limit;
    return !sh_network.traits.locks_memory || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
           limit.rlim_cur >= bytes + LOCKED_FOR_BUFFERS || may_lock_more_than(limit.rlim_cur);
}

static bool take_if_cheap(struct sh_port *port, struct sh_piece piece)
{
    size_t size = sh_range_size(piece.offsets);
    if (!leaves_room_to_lock(port->registered_bytes + size))
        return false;
    size_t absent = size - sh_extent_resident(piece.segment, piece.offsets);
    if (absent <= size / DENSE_WITHIN)
        return true;
    if (port->sparse_bytes + absent > SPARSE_ALLOWANCE)
        return false;
    port->sparse_bytes += absent;
    return true;
}

bool sh_registration_pack_key(struct sh_channel *channel, struct sh_place place, bool sparingly,
                              struct sh_packed_key *key)
{
    struct sh_port *port = channel->port;
    struct sh_piece piece = sh_piece_at(place);
    if (!sh_range_size(piece.offsets))
        return false;
    if (!sparingly || sh_piece_find(&port->registrations, place) || take_if_cheap(port, piece))
        *key = sh_registration_of(port, place)->key;
    return true;
}

bool sh_registration_prepare_staging(struct sh_port *port)
{
    if (!port->staging) {
        /* Pages of its own, since verbs may keep registered ones from forked children. */
        size_t size = sh_round_up(sizeof *port->staging, sh_page_size());
        port->staging = aligned_alloc(sh_page_size(), size);
        if (!port->staging)
            return false;
        port->staging->region = sh_network.transport->add_region(port->endpoint, port->staging,
                                                                 size, SH_WORK_READ, NULL);
    }
    return port->staging->region;
}

void sh_registrations_free(struct sh_port *port)
{
    sh_piece_table_free(port->registrations);
    free(port->staging);
}
