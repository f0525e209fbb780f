/* Races in words. */
#ifndef SH_TOOLS_RACE_REPORT_H
#define SH_TOOLS_RACE_REPORT_H

#include "tools/race/shadow.h"

/* They are on this PE's memory. It communicates and may end the job, so no shadow is locked. */
void sh_report_races(const struct sh_races *races);

/* Around the library's part of an allocation. Another PE may use the block before this one has
 * recorded it, so a report that finds no block waits for that. */
void sh_report_set_allocating(bool is_on);

#endif
