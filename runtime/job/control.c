#include "runtime/job/control.h"

#include "base/machine.h"
#include "base/range.h"
#include "base/sleepers.h"
#include "runtime/coll/team.h"
#include "runtime/lock.h"
#include "runtime/transfer.h"
#include "transports/device/area.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t whole_pages(size_t bytes)
{
    return sh_round_up(bytes, sh_page_size());
}

static size_t (*more_tool_bytes)(int npes);

void sh_control_enlarge_tool_area(size_t (*more_bytes)(int npes))
{
    more_tool_bytes = more_bytes;
}

static size_t tool_bytes(int npes)
{
    return whole_pages(SH_MIB + 256 * (size_t)npes + (more_tool_bytes ? more_tool_bytes(npes) : 0));
}

static size_t head_bytes(int npes)
{
    return whole_pages(sizeof(struct sh_control) + sh_sleepers_bytes(npes));
}

static size_t spare_place_bytes(void)
{
    return whole_pages(SH_SPARE_PLACES * sizeof(uint32_t));
}

static size_t spare_places_offset(int npes)
{
    return head_bytes(npes) + tool_bytes(npes) + whole_pages(sh_teams_control_bytes(npes));
}

size_t sh_control_bytes(int npes)
{
    return spare_places_offset(npes) + spare_place_bytes() + sh_device_area_bytes(npes);
}

uint32_t *sh_control_spare_places(void)
{
    return (uint32_t *)((char *)sh_control() + spare_places_offset(sh_state.job.npes));
}

void *sh_control_device_area(void)
{
    return (char *)sh_control_spare_places() + spare_place_bytes();
}

void *sh_control_tool_area(size_t *bytes)
{
    *bytes = tool_bytes(sh_state.job.npes);
    return (char *)sh_control() + head_bytes(sh_state.job.npes);
}

void sh_control_share_sleepers(void)
{
    const struct sh_job *job = &sh_state.job;
    void *first = sh_pointer(sh_control()->sleepers, job->node_pes[0]);
    sh_sleepers_start(first ? first : sh_control()->sleepers, job->me, job->npes);
}

void *sh_control_team_area(void)
{
    size_t bytes;
    char *tool_area = sh_control_tool_area(&bytes);
    return tool_area + bytes;
}

void sh_control_ring_doorbell(int pe)
{
    uint32_t *doorbell = sh_pointer(&sh_control()->doorbell, pe);
    if (!doorbell)
        return;
    __atomic_fetch_add(doorbell, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, doorbell, FUTEX_WAKE, 1);
}
