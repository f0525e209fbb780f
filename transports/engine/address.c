#include "transports/engine/address.h"

#include "transports/engine/state.h"

/* What a PE publishes is its transport's name and then its address. */
static const char published_name[] = "net";
enum { NAME_SIZE = sizeof sh_network.traits.name };

void sh_address_publish(const struct sh_port *port)
{
    char entry[NAME_SIZE + SH_MAX_ADDRESS];
    size_t name_size = strlen(sh_network.traits.name) + 1;
    memcpy(entry, sh_network.traits.name, name_size);
    memcpy(entry + name_size, port->address, port->address_size);
    sh_network.job->publish(published_name, entry, name_size + port->address_size);
}

void *sh_address_look_up(int pe, size_t *size)
{
    char *entry = sh_network.job->lookup(pe, published_name, size);
    size_t name_size = strlen(sh_network.traits.name) + 1;
    if (*size <= name_size || memcmp(entry, sh_network.traits.name, name_size) != 0)
        sh_die(NULL,
               "this PE's transport is %s, but PE %d's is %.*s; give every PE the same "
               "SYMHEAP_TRANSPORT, network settings and LD_LIBRARY_PATH",
               sh_network.traits.name, pe, (int)strnlen(entry, *size), entry);
    *size -= name_size;
    return memmove(entry, entry + name_size, *size);
}
