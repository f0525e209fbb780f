/* The checks that the members of a collective make together. */
#ifndef SH_TOOLS_CHECK_COLLECTIVES_H
#define SH_TOOLS_CHECK_COLLECTIVES_H

#include "tools/record/call.h"
#include "tools/record/handles.h"

/* Around a collective with a group. Its members must be calling the same thing. */
void sh_check_collective_before(const struct sh_call *call, const struct sh_handle *group);
void sh_check_collective_after(const struct sh_call *call, const struct sh_handle *group);

/* The part that needs no other PE. */
void sh_check_collective_buffers(const struct sh_call *call, const struct sh_handle *group);

/* Reports a member next to this one that is in a blocking collective where this PE made `start`,
 * the team's non-blocking collective of that number. Does not wait. */
void sh_check_none_blocks_instead(const struct sh_call *start, const struct sh_handle *team,
                                  uint32_t number);

#endif
