#include "tools/check/misuse.h"

#include "tools/record/area.h"
#include "tools/record/describe.h"
#include "tools/record/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SECONDS_FOR_FIRST_REPORT = 10 };

static uint64_t *misuses; /* in the area; PE 0's counts those of the job */

void sh_misuse_connect(void)
{
    misuses = sh_area_take(1, sizeof *misuses);
}

void sh_misuse(const struct sh_call *call, const char *format, ...)
{
    char problem[900];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    struct sh_text text = sh_call_text(call);
    /* All PEs tend to make the same mistake. The first one ends the job; the rest keep quiet. */
    if (sh_tools.runtime->fetch_add(misuses, 1, 0) > 0)
        sleep(SECONDS_FOR_FIRST_REPORT);
    sh_tools.runtime->die(NULL, "%s: %s", text.text, problem);
    abort();
}
