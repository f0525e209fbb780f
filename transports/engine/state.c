#include "transports/engine/state.h"

#include <sys/eventfd.h>

struct sh_network sh_network;

void sh_network_wake(void)
{
    eventfd_write(sh_network.doorbell, 1);
}
