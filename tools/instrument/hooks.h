/* The library that oshcc --check-races links into a program, in place of ThreadSanitizer's. It is
 * static, because a call through the PLT for each load would cost as much as all the rest. It does
 * nothing unless the race detector is preloaded. */
#ifndef SH_TOOLS_INSTRUMENT_HOOKS_H
#define SH_TOOLS_INSTRUMENT_HOOKS_H

#include "base/cpu.h"
#include "tools/race/streams.h"

#define SH_HOOK(result, name, parameters) \
    result name parameters;               \
    result name parameters

/* Never NULL. Its functions may be. */
extern SH_HIDDEN const struct sh_race_hooks *sh_detector;

#endif
