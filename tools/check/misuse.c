#include "tools/check/misuse.h"

#include "base/settings.h"
#include "tools/record/describe.h"
#include "tools/record/findings.h"
#include "tools/record/hash.h"
#include "tools/record/symbols.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void report(const struct sh_call *call, const struct sh_block *block, bool is_fatal,
                   const char *format, va_list arguments)
{
    char text[1300], lines[SH_MOST_LINES] = "";
    size_t used = (size_t)snprintf(text, sizeof text, "%s: ", sh_call_text(call).text);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    struct sh_text callers = sh_stack_text(call->stack);
    sh_lines_add(lines, NULL, callers.text);
    if (block)
        sh_lines_add(lines, "the block was allocated", sh_stack_text(block->allocation).text);
    uint64_t place = sh_hash_text(*callers.text ? callers.text : sh_site_text(call->caller).text);
    sh_report_finding(
        (struct sh_finding){sh_hash_mix(place, sh_hash_text(format)), is_fatal, text, lines});
}

void sh_misuse(const struct sh_call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(call, NULL, true, format, arguments);
    abort();
}

void sh_lapse(const struct sh_call *call, const struct sh_block *block, const char *format, ...)
{
    /* Otherwise a second thread must not make the call while the first is ending the job. */
    if (sh_settings.keep_going &&
        sh_finding_is_repeated(sh_hash_mix((uintptr_t)call->stack, (uintptr_t)format)))
        return;
    va_list arguments;
    va_start(arguments, format);
    report(call, block, false, format, arguments);
    va_end(arguments);
}
