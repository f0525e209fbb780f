/* The report of where every PE is. */
#ifndef SH_TOOLS_HANG_REPORT_H
#define SH_TOOLS_HANG_REPORT_H

#include "tools/record/status.h"

/* Prints one line for each place, with the PEs that are there. */
void sh_report_print(const struct sh_status *statuses, int npes);

#endif
