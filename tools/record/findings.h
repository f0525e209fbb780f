/* How the checker and the race detector report what they find. */
#ifndef SH_TOOLS_RECORD_FINDINGS_H
#define SH_TOOLS_RECORD_FINDINGS_H

#include "tools/record/text.h"

#include <stdint.h>

struct sh_finding {
    uint64_t identity; /* the same on every PE that makes the same mistake */
    bool is_fatal;     /* the program cannot go on */
    const char *text;
    const char *lines; /* follow it, indented */
};

/* Before main, so that the process can end with status 1 after findings. */
void sh_findings_prepare(void);

/* Takes a part of the area. */
void sh_findings_connect(void);

/* Only one PE's status counts then, so it must stand for every PE's findings. Communicates. */
int sh_findings_status_for_global_exit(int status);

/* Whether this PE has met `key`, a number of its own choosing, before. It forgets some. */
bool sh_finding_is_repeated(uint64_t key);

/* Ends the job. With SYMHEAP_KEEP_GOING it prints the finding, unless some PE has, and returns. It
 * communicates and may sleep. */
void sh_report_finding(struct sh_finding finding);

#endif
