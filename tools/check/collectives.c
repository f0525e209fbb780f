/* Before a collective, each member compares its call with those of the members 1, 2, 4 and so on
 * places away. That makes a barrier, which nobody passes unless all agree and have checked their
 * own arguments. So a wrong call does no damage, and nobody writes to a pSync before its check. */
#include "tools/check/collectives.h"

#include "tools/check/exchange.h"
#include "tools/check/memory.h"
#include "tools/check/misuse.h"
#include "tools/record/handles.h"
#include "tools/record/hash.h"
#include "tools/record/query.h"
#include "tools/record/threads.h"

#include <stdlib.h>
#include <string.h>

static struct sh_signature signature_for(const struct sh_call *call, const struct sh_handle *group)
{
    const struct sh_routine *routine = call->routine;
    const struct sh_details *details = call->details;
    struct sh_signature signature = {
        .tag = group->id, .threaded = sh_threads_are_in_use(), .requests = group->requests};
    uint64_t *terms = signature.terms;
    terms[SH_TERM_OPERATION] = sh_hash_text(routine->operation);
    terms[SH_TERM_TYPE] = routine->element_size ? sh_hash_text(routine->name) : 0;
    bool counts_differ = routine->kind == SH_CALL_COLLECT || routine->kind == SH_CALL_ALLTOALLV;
    terms[SH_TERM_COUNT] = counts_differ ? 0 : call->count;
    terms[SH_TERM_ROOT] = call->count ? (uint64_t)call->pe : 0;
    if (routine->kind == SH_CALL_ALLOCATE) {
        terms[SH_TERM_COUNT] = sh_call_allocates(call);
        terms[SH_TERM_SHAPE] = details->alignment;
        terms[SH_TERM_ADDRESS] = sh_tools_place(call->source);
    } else if (routine->kind == SH_CALL_SPLIT) {
        long stride = details->size == 1 ? 0 : details->stride;
        terms[SH_TERM_SHAPE] = sh_hash_mix(sh_hash_mix(details->start, stride), details->size);
    } else if (terms[SH_TERM_COUNT]) {
        terms[SH_TERM_SHAPE] = sh_hash_mix(details->dest_stride, details->source_stride);
    }
    if (details->psync) {
        terms[SH_TERM_ADDRESS] = sh_tools_place(details->psync);
        signature.tag = sh_hash_mix(signature.tag, terms[SH_TERM_ADDRESS]);
    }
    return signature;
}

static const char *term_name(enum sh_term term, enum sh_call_kind kind)
{
    bool allocates = kind == SH_CALL_ALLOCATE;
    switch (term) {
    case SH_TERM_OPERATION:
        return "which collective to call";
    case SH_TERM_TYPE:
        return "the type";
    case SH_TERM_COUNT:
        return allocates ? "the size" : "the count";
    case SH_TERM_ROOT:
        return "the root";
    case SH_TERM_SHAPE:
        return allocates ? "the alignment" : kind == SH_CALL_SPLIT ? "the new team" : "the strides";
    case SH_TERM_ADDRESS:
        return allocates ? "the block" : "pSync";
    default:
        return "the team or active set";
    }
}

/* The call of that operation in which `pe` is blocked. */
static struct sh_text ask_for_call(int pe, uint64_t operation)
{
    struct sh_status *status = sh_query_statuses(pe, 1);
    struct sh_text call = {"something else"};
    for (unsigned i = 0; i < status->thread_count; i++) {
        if (status->threads[i].operation == operation)
            call = status->threads[i].call;
    }
    free(status);
    return call;
}

/* Returns how many elements the sender has counted, for a collect. */
static uint64_t compare_with(const struct sh_call *call, const struct sh_signature *own, int pe)
{
    if (pe < 0)
        return 0;
    struct sh_signature other = sh_exchange_receive(call->routine->name, pe, own);
    enum sh_term term = 0;
    while (term < SH_TERMS && other.terms[term] == own->terms[term])
        term++;
    if (term < SH_TERMS || other.tag != own->tag)
        sh_misuse(call, "PEs disagree on %s, as PE %d calls %s; all must make the same call",
                  term_name(term, call->routine->kind), pe,
                  ask_for_call(pe, other.terms[SH_TERM_OPERATION]).text);
    if (other.requests != own->requests)
        sh_misuse(call,
                  "PE %d has started %u non-blocking collectives on this team, and this PE %u; all "
                  "must make the same calls in the same order",
                  pe, other.requests, own->requests);
    return other.collected;
}

static void tell(const struct sh_call *call, const struct sh_signature *signature, int pe)
{
    if (pe >= 0)
        sh_exchange_send(call->routine->name, pe, *signature);
}

/* The world PE that is `offset` places from this one in the group, or -1. */
static int member_at(const struct sh_handle *group, int offset)
{
    return sh_pe_set_at(&group->members, group->rank + offset);
}

static void check_buffers(const struct sh_call *call, const struct sh_handle *group,
                          size_t dest_count)
{
    const struct sh_details *details = call->details;
    enum sh_call_kind kind = call->routine->kind;
    size_t size = call->routine->element_size;
    size_t source_count = kind == SH_CALL_ALLTOALL ? dest_count : call->count;
    struct sh_argument_range dest = {"dest", call->dest, sh_times(dest_count, size)};
    struct sh_argument_range source = {"source", call->source, sh_times(source_count, size)};
    if (details->dest_stride) {
        dest.bytes = sh_strided_span(call, dest_count, details->dest_stride);
        source.bytes = sh_strided_span(call, source_count, details->source_stride);
    }
    if (kind == SH_CALL_BROADCAST && call->pe != group->rank)
        source.bytes = 0;
    else if (kind == SH_CALL_BROADCAST && details->psync_length) /* the root's dest is left alone */
        dest.bytes = 0;
    sh_check_symmetric(call, dest);
    sh_check_local(call, source);

    bool in_place =
        dest.start == source.start && (kind == SH_CALL_REDUCE || kind == SH_CALL_BROADCAST);
    if (!in_place && (!sh_has_gaps(call, dest_count) || dest.start == source.start))
        sh_check_disjoint(call, dest, source);
    if (group->members.size == 1) /* it uses neither pSync nor pWrk */
        return;
    struct sh_argument_range psync = {"pSync", details->psync,
                                      details->psync_length * sh_call_sync_word(call)};
    sh_check_disjoint(call, dest, psync);
    if (details->work && call->count) {
        struct sh_argument_range work = {"pWrk", details->work,
                                         sh_times(call->count / 2 + 1, size)};
        sh_check_symmetric(call, work);
        sh_check_disjoint(call, dest, work);
        sh_check_disjoint(call, source, work);
    }
}

/* libshmem refuses overlapping buffers, and sizes whose sum is beyond all memory. */
static void check_parcels(const struct sh_call *call, const struct sh_handle *group)
{
    const struct sh_details *details = call->details;
    size_t sizes = (size_t)group->members.size * sizeof(size_t);
    sh_check_local(call, (struct sh_argument_range){"sent_bytes", details->sent_bytes, sizes});
    sh_check_local(call,
                   (struct sh_argument_range){"received_bytes", details->received_bytes, sizes});
    sh_check_symmetric(call, (struct sh_argument_range){"dest", call->dest, details->bytes});
    sh_check_local(call, (struct sh_argument_range){"source", call->source, call->count});
}

static void check_psync(const struct sh_call *call)
{
    const struct sh_details *details = call->details;
    struct sh_argument_range psync = {"pSync", details->psync,
                                      details->psync_length * sh_call_sync_word(call)};
    sh_check_words(call, psync, sh_call_sync_word(call));
    bool is_fortran = call->routine->is_fortran;
    for (size_t i = 0; i < details->psync_length; i++) {
        long value = is_fortran
                         ? __atomic_load_n((const int32_t *)psync.start + i, __ATOMIC_RELAXED)
                         : __atomic_load_n((const long *)psync.start + i, __ATOMIC_RELAXED);
        if (value != SHMEM_SYNC_VALUE)
            sh_misuse(
                call,
                "pSync%c%zu%c is %ld; set all %zu elements to SHMEM_SYNC_VALUE before the first "
                "use",
                is_fortran ? '(' : '[', i + is_fortran, is_fortran ? ')' : ']', value,
                details->psync_length);
    }
}

/* Adds up the members' counts from first to last, so that the last knows the size of dest. */
static void check_collect(const struct sh_call *call, const struct sh_handle *group,
                          struct sh_signature *signature)
{
    int previous = member_at(group, -1), next = member_at(group, 1);
    tell(call, signature, previous);
    signature->collected = compare_with(call, signature, previous) + call->count;
    tell(call, signature, next);
    compare_with(call, signature, next);
    check_buffers(call, group, signature->collected);
}

static void tell_both(const struct sh_call *call, const struct sh_handle *group,
                      const struct sh_signature *signature, int distance)
{
    tell(call, signature, member_at(group, -distance));
    tell(call, signature, member_at(group, distance));
}

/* Also passes the size of a collect's dest down from the last member. */
static void compare_with_both(const struct sh_call *call, const struct sh_handle *group,
                              struct sh_signature *signature, int distance)
{
    compare_with(call, signature, member_at(group, -distance));
    uint64_t collected = compare_with(call, signature, member_at(group, distance));
    if (collected > signature->collected)
        signature->collected = collected;
}

/* The commonest collective reads its signatures afterwards, and so waits only once. A neighbour
 * that calls anything else reads them first, and finds the difference. */
static bool compares_afterwards(const struct sh_call *call)
{
    return call->routine->kind == SH_CALL_BARRIER && !call->details->psync_length;
}

void sh_check_collective_buffers(const struct sh_call *call, const struct sh_handle *group)
{
    enum sh_call_kind kind = call->routine->kind;
    if (kind == SH_CALL_BROADCAST || kind == SH_CALL_REDUCE)
        check_buffers(call, group, call->count);
    else if (kind == SH_CALL_FCOLLECT || kind == SH_CALL_ALLTOALL)
        check_buffers(call, group, sh_times(call->count, (size_t)group->members.size));
    else if (kind == SH_CALL_ALLTOALLV)
        check_parcels(call, group);
}

void sh_check_collective_before(const struct sh_call *call, const struct sh_handle *group)
{
    enum sh_call_kind kind = call->routine->kind;
    struct sh_signature signature = signature_for(call, group);
    if (call->details->psync_length && group->members.size > 1)
        check_psync(call);
    sh_check_collective_buffers(call, group);

    if (compares_afterwards(call)) {
        tell_both(call, group, &signature, 1);
        return;
    }
    if (kind == SH_CALL_COLLECT)
        check_collect(call, group, &signature);
    for (int distance = 1; distance < group->members.size; distance *= 2) {
        tell_both(call, group, &signature, distance);
        compare_with_both(call, group, &signature, distance);
    }
    if (kind == SH_CALL_COLLECT) /* source may lie in a later member's part of dest */
        check_buffers(call, group, signature.collected);
}

void sh_check_collective_after(const struct sh_call *call, const struct sh_handle *group)
{
    if (!compares_afterwards(call))
        return;
    struct sh_signature signature = signature_for(call, group);
    compare_with_both(call, group, &signature, 1);
}

void sh_check_none_blocks_instead(const struct sh_call *start, const struct sh_handle *team,
                                  uint32_t number)
{
    for (int offset = -1; offset <= 1; offset += 2) {
        int pe = member_at(team, offset);
        struct sh_signature other;
        if (pe >= 0 && sh_exchange_peek(pe, team->id, &other) &&
            (int32_t)(other.requests - number) < 0)
            sh_misuse(start,
                      "PEs disagree on which collective to call, as PE %d calls %s; all must make "
                      "the same call",
                      pe, ask_for_call(pe, other.terms[SH_TERM_OPERATION]).text);
    }
}
