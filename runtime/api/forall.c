/* Loops whose iterations overlap their waits. */
#include "runtime/forall.h"
#include "runtime/api/export.h"

SH_API(void, shmemx_forall, (size_t count, void (*body)(size_t index, void *arg), void *arg))
{
    sh_forall(SH_ROUTINE, count, body, arg);
}
