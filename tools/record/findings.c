#include "tools/record/findings.h"

#include "base/settings.h"
#include "tools/record/area.h"
#include "tools/record/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SECONDS_FOR_FIRST_REPORT = 10, IDENTITIES = 4096, PROBES = 16, KEYS = 4096 };

/* In the area. PE 0's serves the job. */
static struct board {
    uint64_t endings, findings;
    uint64_t reported[IDENTITIES];
} * board;

static atomic_uint printed;

/* After the destructors, so that all of the program has run. */
static void fail_after_findings(int status, void *unused)
{
    (void)unused;
    if (status != 0 || !printed || sh_tools.runtime->state->is_forked_child)
        return;
    fflush(NULL);
    sh_say("PE %d: the status is 1, since this PE has reported %u finding%s", sh_tools.me, printed,
           printed == 1 ? "" : "s");
    _exit(EXIT_FAILURE);
}

void sh_findings_prepare(void)
{
    on_exit(fail_after_findings, NULL);
}

void sh_findings_connect(void)
{
    board = sh_area_take(1, sizeof *board);
}

int sh_findings_status_for_global_exit(int status)
{
    if (status != 0 || !sh_settings.keep_going)
        return status;
    void *loop = sh_tools.runtime->hold_iterations();
    bool has_findings = sh_tools.runtime->fetch_add(&board->findings, 0, 0) > 0;
    sh_tools.runtime->release_iterations(loop);
    if (has_findings)
        sh_say("PE %d: shmem_global_exit's status is 1, since findings have been reported",
               sh_tools.me);
    return has_findings ? EXIT_FAILURE : 0;
}

bool sh_finding_is_repeated(uint64_t key)
{
    static _Atomic uint64_t met[KEYS];
    return atomic_exchange(&met[key % KEYS], key) == key;
}

/* On a full board, findings count as reported: thousands have been. */
static bool is_first_to_report(uint64_t identity)
{
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint64_t *word = &board->reported[(identity + probe) % IDENTITIES];
        uint64_t found = sh_tools.runtime->compare_swap(word, 0, identity | 1, 0);
        if (!found || found == (identity | 1))
            return !found;
    }
    return false;
}

void sh_report_finding(struct sh_finding finding)
{
    void *loop = sh_tools.runtime->hold_iterations();
    if (finding.is_fatal || !sh_settings.keep_going) {
        /* All PEs tend to make the same mistake. The first ends the job; the rest keep quiet. */
        if (sh_tools.runtime->fetch_add(&board->endings, 1, 0) > 0)
            sleep(SECONDS_FOR_FIRST_REPORT);
        sh_tools.runtime->die_with_lines(finding.lines, "%s", finding.text);
    } else if (is_first_to_report(finding.identity)) {
        printed++;
        sh_tools.runtime->fetch_add(&board->findings, 1, 0);
        sh_say_with_lines(finding.lines, "PE %d: %s", sh_tools.me, finding.text);
    }
    sh_tools.runtime->release_iterations(loop);
}
