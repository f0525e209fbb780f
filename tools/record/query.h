/* Reading other PEs' statuses. A thread of the tools answers, so the program need not. */
#ifndef SH_TOOLS_RECORD_QUERY_H
#define SH_TOOLS_RECORD_QUERY_H

#include "tools/record/status.h"

/* Takes a part of the area. */
void sh_query_connect(void);

/* Answers the PEs that have asked for this one's status. Returns whether there were any. */
bool sh_query_answer(void);

/* Asks `count` PEs from `first` on. Returns a status for each, to be freed; one that did not answer
 * in time has no threads. */
struct sh_status *sh_query_statuses(int first, int count);

#endif
