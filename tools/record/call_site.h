/* Where the program made the call in which libshmem is about to die. */
#ifndef SH_TOOLS_RECORD_CALL_SITE_H
#define SH_TOOLS_RECORD_CALL_SITE_H

#include "base/upcalls.h"
#include "tools/record/call.h"

/* For a call made while the library is not running, which no thread's record shows. */
void sh_call_site_note_untimely(const struct sh_call *call);

/* Where this thread called `routine`. */
struct sh_origin sh_call_site(const char *routine);

#endif
