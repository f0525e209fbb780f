/* Launchers that speak PMI-1, such as Hydra and Slurm's pmi2 plugin. They have one table of short
 * texts, and one barrier, which is of the whole job. */
#include "base/diag.h"
#include "base/pmi_wire.h"
#include "runtime/job/pmi_connection.h"
#include "runtime/job/pmi_hosts.h"
#include "runtime/job/protocol.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A value is stored in pieces: hexadecimal digits, and then one of these marks. */
enum { MORE = '+', LAST = '.' };
enum { KEY_SIZE = 64, LONGEST_TABLE_NAME = 256, LONGEST_PIECE = 640 };
_Static_assert(sizeof "cmd=put kvsname= key= value=\n" + LONGEST_TABLE_NAME + KEY_SIZE +
                       LONGEST_PIECE <=
                   SH_PMI_LINE_SIZE,
               "a put must fit in a line");

enum { PATIENCE_S = 10 };

static int me;
static char *table;
static size_t bytes_in_piece;

static void make_key(char whole[KEY_SIZE], const char *key, int pe, unsigned piece)
{
    snprintf(whole, KEY_SIZE, "%s.%d.%u", key, pe, piece);
}

static void put_text(const char *key, const char *text)
{
    char request[SH_PMI_LINE_SIZE];
    snprintf(request, sizeof request, "cmd=put kvsname=%s key=%s value=%s", table, key, text);
    char *reply = sh_pmi_connection_ask(request, "put_result");
    if (sh_pmi_number(reply, "rc", 0) != 0)
        sh_die(NULL, "the launcher refuses to store %s (%.100s); start the job with oshrun", key,
               reply);
    free(reply);
}

/* For the caller to free, or NULL. */
static char *get_text(const char *key)
{
    char request[SH_PMI_LINE_SIZE];
    snprintf(request, sizeof request, "cmd=get kvsname=%s key=%s", table, key);
    char *reply = sh_pmi_connection_ask(request, "get_result");
    char *text = sh_pmi_number(reply, "rc", 0) == 0 ? sh_pmi_field(reply, "value") : NULL;
    free(reply);
    return text;
}

static void put(const char *key, const void *bytes, size_t size)
{
    const unsigned char *next = bytes, *end = next + size;
    unsigned piece = 0;
    do {
        char whole_key[KEY_SIZE], text[LONGEST_PIECE], *digits = text;
        for (size_t i = 0; i < bytes_in_piece && next < end; i++)
            digits += sprintf(digits, "%02x", *next++);
        sprintf(digits, "%c", next < end ? MORE : LAST);
        make_key(whole_key, key, me, piece++);
        put_text(whole_key, text);
    } while (next < end);
}

/* Frees `bytes`. */
static unsigned char *append_piece(unsigned char *bytes, size_t *size, const char *text)
{
    size_t count = strlen(text) / 2;
    unsigned char *longer = sh_alloc(*size + count, 1);
    if (bytes)
        memcpy(longer, bytes, *size);
    free(bytes);
    for (size_t i = 0; i < count; i++) {
        char digits[] = {text[2 * i], text[2 * i + 1], '\0'};
        longer[(*size)++] = (unsigned char)strtoul(digits, NULL, 16);
    }
    return longer;
}

static void *get(int pe, const char *key, size_t *size)
{
    unsigned char *bytes = NULL;
    *size = 0;
    for (unsigned piece = 0;; piece++) {
        char whole_key[KEY_SIZE];
        make_key(whole_key, key, pe, piece);
        char *text = get_text(whole_key);
        if (!text) {
            free(bytes);
            return NULL;
        }
        bytes = append_piece(bytes, size, text);
        bool is_last = strchr(text, LAST);
        free(text);
        if (is_last)
            return bytes;
    }
}

static int number_from(const char *routine, const char *variable, long least, long most)
{
    const char *text = getenv(variable) ? getenv(variable) : "";
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < least || number > most)
        sh_die(routine, "%s=%.40s is not a number from %ld to %ld; leave it as the launcher set it",
               variable, text, least, most);
    return (int)number;
}

static void learn_table(const char *routine)
{
    char *reply = sh_pmi_connection_ask("cmd=get_maxes", "maxes");
    long longest = sh_pmi_number(reply, "vallen_max", 0);
    free(reply);
    bytes_in_piece =
        longest > 2 ? (size_t)(longest < LONGEST_PIECE ? longest : LONGEST_PIECE) / 2 - 1 : 0;
    reply = sh_pmi_connection_ask("cmd=get_my_kvsname", "my_kvsname");
    table = sh_pmi_field(reply, "kvsname");
    free(reply);
    if (!bytes_in_piece || !table || strlen(table) > LONGEST_TABLE_NAME)
        sh_die(routine, "the launcher's PMI offers no usable table; start the job with oshrun");
}

static void learn_host(const char *routine, struct sh_job *job)
{
    char *mapping = get_text("PMI_process_mapping");
    job->host_pes = mapping ? sh_pmi_host_pes(mapping, me, job->npes, &job->host_size) : NULL;
    if (!job->host_pes) {
        /* Launchers leave out a mapping that is too irregular to fit in a value. */
        if (me == 0)
            sh_warn(routine,
                    "the launcher does not say which PEs share a host (PMI_process_mapping=%.60s), "
                    "so all use the network; give each host the same number of PEs",
                    mapping ? mapping : "");
        job->host_pes = &me;
        job->host_size = 1;
    }
    free(mapping);
}

/* PMI cannot tell a PE that has gone from one that is late, nor say which are missing. Any may be,
 * so the PEs take turns to warn. */
static void exchange(void)
{
    sh_pmi_connection_barrier(me < INT_MAX / PATIENCE_S ? PATIENCE_S * (me + 1) : 0);
}

static void exit_barrier(void)
{
    sh_pmi_connection_barrier(0);
}

static void connect_to_launcher(const char *routine, struct sh_job *job)
{
    job->npes = number_from(routine, "PMI_SIZE", 1, INT_MAX);
    job->me = me = number_from(routine, "PMI_RANK", 0, job->npes - 1);
    sh_diag_set_pe(me);
    sh_pmi_connection_open(number_from(routine, "PMI_FD", 0, INT_MAX));
    learn_table(routine);
    learn_host(routine, job);
    job->exchange = job->exchange_on_host = exchange;
}

const struct sh_protocol sh_pmi_protocol = {
    .connect = connect_to_launcher,
    .put = put,
    .get = get,
    .note_global_exit = sh_pmi_connection_note_global_exit,
    .exit_barrier = exit_barrier,
    .disconnect = sh_pmi_connection_close,
    .abort = sh_pmi_connection_abort,
    .may_overlook_deaths = true, /* srun does, without --kill-on-bad-exit */
};
