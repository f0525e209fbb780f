/* A bare PMIx client, so that endings can be tested which the library would never choose.
 *
 *   client [PE ACTION]...
 *
 * Every PE connects and exchanges a value with its neighbour. Then each PE named ("all", "rest" or
 * a number) does its action, and any other waits in a fence and finalizes. */
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t me;

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "client: PE %u: %s failed\n", me.rank, what);
        _exit(99);
    }
}

static void fence(void)
{
    require(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS, "fence");
}

static uint32_t get_number(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner = me;
    owner.rank = rank;
    pmix_value_t *value;
    require(PMIx_Get(&owner, key, NULL, 0, &value) == PMIX_SUCCESS, key);
    uint32_t number = value->data.uint32;
    free(value);
    return number;
}

static void exchange(void)
{
    pmix_value_t value = {.type = PMIX_UINT32, .data.uint32 = 100 + me.rank};
    require(PMIx_Put(PMIX_GLOBAL, "test.value", &value) == PMIX_SUCCESS, "put");
    require(PMIx_Commit() == PMIX_SUCCESS, "commit");
    fence();
    pmix_rank_t next = (me.rank + 1) % get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    require(get_number(next, "test.value") == 100 + next, "exchange");
    fence();
}

static _Noreturn void finish(int status)
{
    PMIx_Finalize(NULL, 0);
    fflush(stdout);
    _exit(status);
}

static _Noreturn void stay(void)
{
    printf("pid %d\n", (int)getpid());
    fflush(stdout);
    for (;;)
        pause();
}

/* An action is a word, or a word, '=' and a number. */
static void act(char *action)
{
    const char *verb = strsep(&action, "=");
    int number = action ? (int)strtol(action, NULL, 10) : 0;
    if (strcmp(verb, "exit") == 0)
        _exit(number);
    if (strcmp(verb, "finish") == 0)
        finish(number);
    if (strcmp(verb, "signal") == 0) {
        signal(number, SIG_DFL); /* a sanitizer would catch it */
        raise(number);
    }
    if (strcmp(verb, "abort") == 0) {
        PMIx_Abort(number, "test", NULL, 0);
        stay();
    }
    if (strcmp(verb, "ignore") == 0) {
        signal(number, SIG_IGN);
        fence();
        stay();
    }
    if (strcmp(verb, "stay") == 0)
        stay();
    if (strcmp(verb, "sleep") == 0) {
        usleep((useconds_t)number * 1000);
        printf("PE %u woke\n", me.rank);
        return;
    }
    require(strcmp(verb, "fence") == 0, verb);
    fence();
}

int main(int argc, char **argv)
{
    require(PMIx_Init(&me, NULL, 0) == PMIX_SUCCESS, "init");
    exchange();
    char number[16];
    snprintf(number, sizeof number, "%u", me.rank);
    int acted = 0;
    for (int i = 1; i + 1 < argc; i += 2) {
        int is_named = strcmp(argv[i], number) == 0;
        acted |= is_named;
        if (is_named || strcmp(argv[i], "all") == 0 || (strcmp(argv[i], "rest") == 0 && !acted))
            act(argv[i + 1]);
    }
    fence();
    finish(0);
}
