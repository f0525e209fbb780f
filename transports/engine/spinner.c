#include "transports/engine/spinner.h"

#include "base/range.h"

enum {
    /* A trial is passed with so many silences in so many operations. */
    TRIAL_SILENCES = 4,
    TRIAL_OPERATIONS = 64,
    /* Long terms spare a spinner trials. Short ones spare a stream a message for each operation. */
    SHORTEST_TERM = 64,
    LONGEST_TERM = 4096,
    /* So that a program which keeps passing the trial in vain loses next to nothing. */
    SHORTEST_PAUSE = 4,
    LONGEST_PAUSE = 1024,
    /* How far a term may fall behind its pace: at first while the peers finish their trials, and
     * later by no more than it has gained. */
    FIRST_SLACK_NS = 2000000,
    LEAST_SLACK_NS = 600000, /* after terms that gained nothing */
    MOST_SLACK_NS = 4000000,
    /* Older ones say nothing of what the program will do next. */
    ARRIVALS_KEPT = 4
};

static unsigned quadrupled(unsigned count, unsigned least, unsigned most)
{
    return (unsigned)sh_max(least, sh_min(4 * (size_t)count, most));
}

static void enter(struct sh_spinner *spinner, enum sh_spinner_phase phase, uint64_t now)
{
    spinner->phase = phase;
    spinner->operations = spinner->silences = 0;
    spinner->noted_ns = now;
}

static void begin_term(struct sh_spinner *spinner, uint64_t now)
{
    uint64_t unserved_ns =
        sh_min((now - spinner->noted_ns) / spinner->operations, SH_SPINNER_WAIT_NS);
    spinner->pace_ns = unserved_ns * 4 / 5; /* a margin, since a trial is a small sample */
    spinner->slack_ns = spinner->next_pause > SHORTEST_PAUSE ? LEAST_SLACK_NS : FIRST_SLACK_NS;
    spinner->term = quadrupled(spinner->term, SHORTEST_TERM, LONGEST_TERM);
    enter(spinner, SH_SPINNER_SERVED, now);
}

static void note_in_term(struct sh_spinner *spinner, uint64_t now)
{
    /* Serving cannot be to blame for more. The program has computed, or lost its CPU. */
    uint64_t taken_ns = sh_min(now - spinner->noted_ns, spinner->pace_ns + SH_SPINNER_WAIT_NS);
    uint64_t allowed_ns = spinner->slack_ns + spinner->pace_ns;
    spinner->noted_ns = now;
    if (taken_ns > allowed_ns) {
        sh_spinner_dismiss(spinner);
        spinner->pause = spinner->next_pause;
        spinner->next_pause = quadrupled(spinner->pause, SHORTEST_PAUSE, LONGEST_PAUSE);
        return;
    }
    spinner->slack_ns = sh_min(allowed_ns - taken_ns, MOST_SLACK_NS);
    if (spinner->slack_ns == MOST_SLACK_NS)
        spinner->next_pause = 0;
    if (spinner->operations == spinner->term)
        enter(spinner, SH_SPINNER_ON_TRIAL, now);
}

void sh_spinner_note_operation(struct sh_spinner *spinner, uint64_t now, bool after_silence)
{
    spinner->operations++;
    switch (spinner->phase) {
    case SH_SPINNER_UNSUSPECTED:
        if (after_silence && spinner->pause)
            spinner->pause--;
        else if (after_silence)
            enter(spinner, SH_SPINNER_ON_TRIAL, now);
        break;
    case SH_SPINNER_ON_TRIAL:
        if (after_silence && spinner->arrivals && ++spinner->silences == TRIAL_SILENCES)
            begin_term(spinner, now);
        else if (spinner->operations == TRIAL_OPERATIONS)
            sh_spinner_dismiss(spinner);
        break;
    case SH_SPINNER_SERVED:
        note_in_term(spinner, now);
        break;
    }
    /* Those that ended a silence have brought the program back already. */
    if (after_silence || spinner->phase != SH_SPINNER_SERVED)
        spinner->arrivals = 0;
}

bool sh_spinner_take_arrival(struct sh_spinner *spinner)
{
    if (!spinner->arrivals)
        return false;
    spinner->arrivals = (unsigned)sh_min(spinner->arrivals, ARRIVALS_KEPT) - 1;
    return true;
}
