#include "runtime/job/departure.h"

#include "base/upcalls.h"
#include "base/wait.h"
#include "runtime/job/control.h"
#include "runtime/job/global_exit.h"
#include "runtime/transfer.h"

#include <pthread.h>
#include <stdlib.h>

static uint64_t times_left;

/* A long wait asks other PEs whether they have left. It never waits for the answer, as the PE asked
 * may be stopped while another ends the wait. The open question is also what lets the transport
 * notice a silent peer. */
enum { STAYS = 0, LEFT = 1, ASKED = 2 };
static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *answers;           /* by PE; NULL until the first question */
static struct sh_context questions; /* apart, so that no quiet waits for them */

/* Acquire: all that a PE sent had arrived before it left. */
static uint64_t answer_of(int pe)
{
    return __atomic_load_n(&answers[pe], __ATOMIC_ACQUIRE);
}

static void prepare_questions(void)
{
    if (answers)
        return;
    answers = sh_alloc((size_t)sh_state.job.npes, sizeof *answers);
    questions.members = sh_runtime_context.members;
    questions.net = sh_state.networked ? sh_net_context_create(false) : NULL;
}

static void finish_questions(void)
{
    pthread_mutex_lock(&asking);
    if (questions.net)
        sh_net_context_destroy(questions.net);
    questions.net = NULL;
    free(answers);
    answers = NULL;
    pthread_mutex_unlock(&asking);
}

/* One question at a time to each PE, so that they never fill a window. */
static void ask(const char *routine, int pe)
{
    if (answer_of(pe) == ASKED)
        return;
    __atomic_store_n(&answers[pe], ASKED, __ATOMIC_RELAXED);
    struct sh_atomic fetch = {.op = SH_ATOMIC_FETCH, .width = sizeof *answers};
    sh_fetch_nbi(routine, &questions, &answers[pe], &sh_control()->has_left, fetch, pe);
}

/* A remote PE's answer is there by a later call. */
static bool has_left(const char *routine, int pe)
{
    if (answer_of(pe) == STAYS)
        ask(routine, pe);
    return answer_of(pe) == LEFT;
}

/* Asks one PE more than are known to have left, so the search doubles from call to call, and stays
 * at one PE while the job runs. */
static bool all_others_have_left(const char *routine)
{
    int left = 0, others = sh_state.job.npes - 1;
    /* From the next PE on, so that waiters do not all ask the same one. */
    for (int asked = 0; asked < others && asked - left <= left; asked++)
        left += has_left(routine, (sh_state.job.me + 1 + asked) % sh_state.job.npes);
    return others > 0 && left == others;
}

/* Dies only on the call after the one that saw the PE leave. The waiter has tested its condition in
 * between, and all that the PE sent had arrived before it left, so there is no false alarm. */
static void die_if_hopeless(const struct sh_wait *wait)
{
    if (wait->pe_has_left && wait->pe != SH_WAIT_ANY_PE)
        sh_die(wait->routine,
               "PE %d has exited or finalized while this PE waits for it; make every PE reach "
               "this call, or end the job with shmem_global_exit",
               wait->pe);
    /* With threads, a sibling may still end the wait. */
    if (wait->pe_has_left && !atomic_load(&sh_state.uses_threads))
        sh_die(wait->routine, "every other PE has exited or finalized, so this wait cannot "
                              "end; check that the awaited update is sent");
}

static void watch(struct sh_wait *wait)
{
    if (sh_global_exit_is_under_way() && __atomic_load_n(&sh_control()->has_left, __ATOMIC_RELAXED))
        return;                      /* sh_depart is about to give up */
    sh_global_exit_absorb_failure(); /* a collective in an exit handler */
    die_if_hopeless(wait);
    if (pthread_mutex_trylock(&asking))
        return;
    prepare_questions();
    if (!__atomic_load_n(&sh_control()->has_left, __ATOMIC_RELAXED))
        wait->pe_has_left = wait->pe == SH_WAIT_ANY_PE ? all_others_have_left(wait->routine)
                                                       : has_left(wait->routine, wait->pe);
    else if (wait->pe != SH_WAIT_ANY_PE)
        ask(wait->routine, wait->pe); /* it may well have left too; only silence matters */
    pthread_mutex_unlock(&asking);
}

void sh_departure_start(void)
{
    times_left = 0;
    sh_wait_set_watcher(watch);
}

/* A barrier of its own: it must not pair up with a collective that another PE is still in, and a
 * launcher's fence would count a later shmem_global_exit as a failure. */
bool sh_depart(void)
{
    const struct sh_job *job = &sh_state.job;
    struct sh_control *control = sh_control();
    /* Release: whoever sees this also sees every store that this PE made before. */
    __atomic_store_n(&control->has_left, LEFT, __ATOMIC_RELEASE);
    times_left++;
    for (int round = 0; 1L << round < job->npes; round++) {
        uint64_t *arrivals = &control->departure_arrivals[round];
        sh_notify("shmem_finalize", arrivals, (struct sh_atomic){SH_ATOMIC_ADD, 8, 1, 0},
                  (int)((job->me + (1L << round)) % job->npes));
        int awaited = (int)((job->me + job->npes - (1L << round)) % job->npes);
        struct sh_wait wait = sh_wait_for("shmem_finalize", awaited);
        while (__atomic_load_n(arrivals, __ATOMIC_ACQUIRE) < times_left) {
            if (sh_global_exit_is_under_way())
                return false;
            sh_wait_pause(&wait);
        }
    }
    finish_questions();
    return true;
}
