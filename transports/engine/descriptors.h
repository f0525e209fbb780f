/* The budget of file descriptors. A port that opens can still fail to connect later, here or at its
 * peer, when it is too late to share another. So ports are counted with their future sockets. */
#ifndef SH_TRANSPORTS_ENGINE_DESCRIPTORS_H
#define SH_TRANSPORTS_ENGINE_DESCRIPTORS_H

#include "base/diag.h"

/* Raises the soft limit to what all ports may need, as far as the hard limit allows. */
void sh_descriptors_raise_limit(void);

/* Whether opening one more port, to make `ports`, leaves half the limit free. */
bool sh_descriptors_suffice(unsigned ports, struct sh_error *error);

#endif
