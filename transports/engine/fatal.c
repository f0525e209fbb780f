#include "transports/engine/fatal.h"

#include "transports/engine/state.h"

#include <stdarg.h>
#include <stdio.h>

static atomic_bool is_taken, is_written;
static struct sh_error failure;

void sh_network_die_later(const char *format, ...)
{
    if (atomic_exchange(&is_taken, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.text, sizeof failure.text, format, arguments);
    va_end(arguments);
    /* Release, and acquire below: the text is read without a lock. */
    atomic_store_explicit(&is_written, true, memory_order_release);
    sh_network_wake();
}

void sh_network_die_if_failed(void)
{
    if (atomic_load_explicit(&is_written, memory_order_acquire))
        sh_die(NULL, "%s", failure.text);
}
