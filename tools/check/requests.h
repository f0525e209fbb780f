/* The checks of non-blocking collectives. */
#ifndef SH_TOOLS_CHECK_REQUESTS_H
#define SH_TOOLS_CHECK_REQUESTS_H

#include "tools/record/blocks.h"
#include "tools/record/started.h"

/* Before a start, and after it. Neither waits for other PEs. */
void sh_check_start(const struct sh_call *call, struct sh_handle *team);
void sh_check_note_source(struct sh_started *started);

/* Before a test or a wait, and after one that has completed its request. */
void sh_check_pending_request(const struct sh_call *call);
void sh_check_completed_request(const struct sh_call *call);

/* Before a block is freed or moved. */
void sh_check_block_has_no_request(const struct sh_call *call, const struct sh_block *block);

#endif
