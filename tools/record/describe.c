#include "tools/record/describe.h"

#include "tools/record/array.h"
#include "tools/record/blocks.h"
#include "tools/record/symbols.h"

#include <inttypes.h>

enum { VALUES_SHOWN = 4 };

static const struct sh_details no_details;

/* Whether `name` is among the blank-separated `names`. */
static bool is_one_of(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at += length) {
        if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    }
    return false;
}

static const char *handle_name(const struct sh_call *call, const char *name, const void **handle)
{
    if (strcmp(name, "ctx") == 0) {
        *handle = call->ctx;
        return call->ctx == SHMEM_CTX_DEFAULT   ? "SHMEM_CTX_DEFAULT"
               : call->ctx == SHMEM_CTX_INVALID ? "SHMEM_CTX_INVALID"
                                                : NULL;
    }
    shmem_team_t team = call->details ? call->details->team : SHMEM_TEAM_INVALID;
    *handle = team;
    return team == SHMEM_TEAM_WORLD     ? "SHMEM_TEAM_WORLD"
           : team == SHMEM_TEAM_SHARED  ? "SHMEM_TEAM_SHARED"
           : team == SHMEM_TEAM_INVALID ? "SHMEM_TEAM_INVALID"
                                        : NULL;
}

/* Adds nothing for an argument that the wrappers do not record, such as a value to store. */
static void add_value(struct sh_text *text, const struct sh_call *call, const char *name)
{
    const struct sh_details *details = call->details ? call->details : &no_details;
    const struct {
        const char *names;
        const void *value;
    } addresses[] = {{"dest ivar ivars lock", call->dest},
                     {"source ptr addr", call->source},
                     {"sig_addr", details->signal ? details->signal : call->dest},
                     {"fetch", details->fetch},
                     {"sent_bytes", details->sent_bytes},
                     {"received_bytes", details->received_bytes},
                     {"indices", details->indices},
                     {"status", details->status},
                     {"pSync", details->psync},
                     {"pWrk", details->work}};
    const struct {
        const char *names;
        long value;
    } numbers[] = {{"nelems nblocks nreduce count npes length", (long)call->count},
                   {"pe PE_root", call->pe},
                   {"dst", details->dest_stride},
                   {"sst", details->source_stride},
                   {"bsize", (long)details->block},
                   {"dest_capacity", (long)details->bytes},
                   {"start PE_start", details->start},
                   {"stride logPE_stride xrange", details->stride},
                   {"size PE_size", details->bytes ? (long)details->bytes : details->size},
                   {"alignment", (long)details->alignment}};

    for (size_t i = 0; i < SH_LENGTH(addresses); i++) {
        if (is_one_of(name, addresses[i].names))
            sh_text_add(text, "=%.60s", sh_address_text(addresses[i].value).text);
    }
    for (size_t i = 0; i < SH_LENGTH(numbers); i++) {
        if (is_one_of(name, numbers[i].names))
            sh_text_add(text, "=%ld", numbers[i].value);
    }
    if (is_one_of(name, "ctx team")) {
        const void *handle;
        const char *constant = handle_name(call, name, &handle);
        if (constant)
            sh_text_add(text, "=%s", constant);
        else
            sh_text_add(text, "=%p", handle);
    }
}

struct sh_text sh_call_text(const struct sh_call *call)
{
    struct sh_text text = {""}, names = {""};
    sh_text_add(&text, "%s(", call->routine->name);
    sh_text_add(&names, "%s", call->routine->parameters);
    const char *separator = "";
    char *rest = names.text;
    for (const char *name; (name = strtok_r(rest, "(, )", &rest)); separator = ", ") {
        sh_text_add(&text, "%s%s", separator, name);
        add_value(&text, call, name);
    }
    sh_text_add(&text, ") at %s", sh_site_text(call->caller).text);
    return text;
}

struct sh_text sh_object_text(const void *address)
{
    struct sh_block block;
    if (!sh_blocks_find((uintptr_t)address, &block) || block.freed_at)
        return sh_address_text(address);
    struct sh_text text = {""};
    sh_text_add(&text, "byte %" PRIuPTR " of the block from %s", (uintptr_t)address - block.start,
                sh_site_text(block.allocation->frames[0]).text);
    return text;
}

/* Widened as its type would be. Atomic loads, as other PEs may be writing. */
static uint64_t element(const struct sh_call *call, const void *array, size_t i)
{
    unsigned size = call->routine->element_size;
    int64_t value =
        size == sizeof(int16_t)   ? __atomic_load_n((const int16_t *)array + i, __ATOMIC_RELAXED)
        : size == sizeof(int32_t) ? __atomic_load_n((const int32_t *)array + i, __ATOMIC_RELAXED)
                                  : __atomic_load_n((const int64_t *)array + i, __ATOMIC_RELAXED);
    return (uint64_t)value & UINT64_MAX >> (call->details->is_signed ? 0 : 64 - 8 * size);
}

static void add_number(struct sh_text *text, const struct sh_details *details, uint64_t number)
{
    if (details->is_signed)
        sh_text_add(text, "%" PRId64, (int64_t)number);
    else
        sh_text_add(text, "%" PRIu64, number);
}

static const char *operator_of(int comparison)
{
    switch (comparison) {
    case SHMEM_CMP_EQ:
        return "==";
    case SHMEM_CMP_NE:
        return "!=";
    case SHMEM_CMP_GT:
        return ">";
    case SHMEM_CMP_GE:
        return ">=";
    case SHMEM_CMP_LT:
        return "<";
    case SHMEM_CMP_LE:
        return "<=";
    default:
        return "?";
    }
}

static bool holds(const struct sh_details *details, uint64_t value, uint64_t wanted)
{
    bool is_less = details->is_signed ? (int64_t)value < (int64_t)wanted : value < wanted;
    switch (details->comparison) {
    case SHMEM_CMP_EQ:
        return value == wanted;
    case SHMEM_CMP_NE:
        return value != wanted;
    case SHMEM_CMP_GT:
        return !is_less && value != wanted;
    case SHMEM_CMP_GE:
        return !is_less;
    case SHMEM_CMP_LT:
        return is_less;
    default:
        return is_less || value == wanted;
    }
}

/* The first elements that are awaited and do not meet the condition. */
static void add_unmet(struct sh_text *text, const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    size_t unmet = 0;
    for (size_t i = 0; i < call->count; i++) {
        if (details->status && details->status[i])
            continue;
        uint64_t value = element(call, call->dest, i);
        uint64_t wanted = element(call, details->values, details->has_vector ? i : 0);
        if (holds(details, value, wanted) || ++unmet > VALUES_SHOWN)
            continue;
        sh_text_add(text, "%s[%zu] = ", unmet > 1 ? ", " : "", i);
        add_number(text, details, value);
        if (details->has_vector) {
            sh_text_add(text, " against ");
            add_number(text, details, wanted);
        }
    }
    if (unmet > VALUES_SHOWN)
        sh_text_add(text, " and %zu more", unmet - VALUES_SHOWN);
    else if (!unmet)
        sh_text_add(text, "true");
}

struct sh_text sh_condition_text(const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    struct sh_text text = sh_object_text(call->dest);
    sh_text_add(&text, " %s ", operator_of(details->comparison));
    if (details->has_vector)
        sh_text_add(&text, "cmp_values");
    else
        add_number(&text, details, element(call, details->values, 0));
    sh_text_add(&text, ", now ");
    if (call->count > 1 || details->has_vector)
        add_unmet(&text, call);
    else
        add_number(&text, details, element(call, call->dest, 0));
    return text;
}
