#include "runtime/job/device_start.h"

#include "runtime/context.h"
#include "runtime/job/control.h"
#include "sshmem/cuda_driver.h"
#include "transports/device/device.h"

bool sh_start_device(struct sh_error *error)
{
    if (sh_uses_device())
        return true;
    sh_contexts_expect_device_copies(); /* first: another thread may copy as soon as it can */
    return sh_device_start(&sh_state.job, sh_control_device_area(), sh_state.networked, error);
}

void *sh_allocate_on_device(const char *routine, size_t size)
{
    struct sh_agreement call;
    sh_agreement_begin(&call, &sh_state.job, routine,
                       sh_agreement_digest(SIZE_MAX, size, SIZE_MAX));
    bool is_ready = sh_start_device(&call.error) && sh_cuda_check_device(&call.error);
    void *block = sh_agree(&call, is_ready) ? sh_device_allocate(&call, size) : NULL;
    if (!block && call.reports)
        sh_warn(routine, "no %s of device memory, so the result is NULL: %s",
                sh_size_text(size).text, call.error.text);
    return block;
}
