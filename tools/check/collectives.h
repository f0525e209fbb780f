/* The checks that the members of a collective make together. */
#ifndef SH_TOOLS_CHECK_COLLECTIVES_H
#define SH_TOOLS_CHECK_COLLECTIVES_H

#include "tools/record/call.h"
#include "tools/record/handles.h"

/* Around a collective with a group. Its members must be calling the same thing. */
void sh_check_collective_before(const struct sh_call *call, const struct sh_handle *group);
void sh_check_collective_after(const struct sh_call *call, const struct sh_handle *group);

#endif
