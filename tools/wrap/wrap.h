/* How a routine is wrapped. Both of its names are: a program that replaces shmem_malloc and calls
 * pshmem_malloc must not leave the checker with an incomplete picture. */
#ifndef SH_TOOLS_WRAP_WRAP_H
#define SH_TOOLS_WRAP_WRAP_H

#include "tools/record/call.h"
#include "tools/record/job.h"
#include "tools/record/threads.h"
#include "tools/wrap/dispatch.h"
#include "tools/wrap/lookup.h"
#include "tools/wrap/shortcut.h"

#include <pshmem.h>

/* clang-format off */
#define SH_UNWRAP(...) __VA_ARGS__
#define SH_APPLY(macro, ...) macro(__VA_ARGS__)
#define SH_SECOND(first, second, ...) second

/* Among the fields of a struct sh_call, those of its details. */
#define SH_DETAILS(...) .details = &(const struct sh_details){__VA_ARGS__}

#define SH_REAL(function) \
    ((__typeof__(&p##function))atomic_load_explicit(&routine.real, memory_order_relaxed))

/* Picks one of the two bodies below. A result of `void *` must be spelt with a typedef. */
#define SH_RESULT_IS_void ~, SH_CALL_FOR_EFFECT
#define SH_CALL_FOR(result) SH_APPLY(SH_SECOND, SH_RESULT_IS_##result, SH_CALL_FOR_VALUE, ~)

#define SH_NO_RESULT_IF_void ~, false
#define SH_HAS_RESULT(result) SH_APPLY(SH_SECOND, SH_NO_RESULT_IF_##result, true, ~)

#define SH_CALL_FOR_EFFECT(result, real_call, afterwards) \
    real_call; \
    const struct sh_result returned = {NULL, 0}; \
    afterwards; \
    return;

#define SH_CALL_FOR_VALUE(result, real_call, afterwards) \
    result const value_returned = real_call; \
    const struct sh_result returned = {&value_returned, sizeof value_returned}; \
    afterwards; \
    return value_returned;

/* The parentheses keep a C11 generic macro of the same name from expanding. */
#define SH_DEFINE(result, function, signature) \
    result(function) signature __attribute__((alias("p" #function))); \
    result p##function signature

/* SH_WRAP(result, function, (signature), (arguments), TRAITS, fields of the struct sh_call...) */
#define SH_WRAP(...) SH_WRAP_EXPANDED(__VA_ARGS__)

/* TRAITS is one of these: a shortcut, and then fields of the struct sh_routine. */
#define SH_TRAITS(call_kind, size) NULL, (.kind = SH_CALL_##call_kind, .element_size = (size))
#define SH_TRAITS_AND(call_kind, size, ...) \
    NULL, (.kind = SH_CALL_##call_kind, .element_size = (size), __VA_ARGS__)
#define SH_COLLECTIVE(call_kind, size, word) \
    NULL, (.kind = SH_CALL_##call_kind, .element_size = (size), .operation = #word)
#define SH_ON_WORD(call_kind, word, ...) \
    sh_shortcut_begin(word, sizeof *word, &routine, pe, __builtin_return_address(0)), \
    (.kind = SH_CALL_##call_kind, .element_size = sizeof *word, .is_on_word = true, \
     .type = SH_TYPE_OF(*word), __VA_ARGS__)

#define SH_THIS_CALL(...) \
    ((struct sh_call){.routine = &routine, .caller = __builtin_return_address(0), __VA_ARGS__})

#define SH_WRAP_EXPANDED(result, function, signature, arguments, shortcut, traits, ...) \
    SH_DEFINE(result, function, signature) \
    { \
        static struct sh_routine routine = { \
            .name = #function, .parameters = #arguments, .has_result = SH_HAS_RESULT(result), \
            SH_UNWRAP traits}; \
        struct sh_thread *thread = shortcut; \
        if (SH_LIKELY(thread)) { \
            SH_CALL_FOR(result)(result, SH_REAL(function) arguments, \
                                sh_shortcut_end(thread, &SH_THIS_CALL(__VA_ARGS__), returned)) \
        } \
        struct sh_call call = SH_THIS_CALL(__VA_ARGS__); \
        thread = sh_dispatch_begin(&call); \
        SH_CALL_FOR(result)(result, SH_REAL(function) arguments, \
                            sh_dispatch_end(&call, thread, returned)) \
    }

/* shmem_STEM and shmem_ctx_STEM. */
#define SH_WRAP_BOTH(...) SH_WRAP_BOTH_EXPANDED(__VA_ARGS__)
#define SH_WRAP_BOTH_EXPANDED(result, stem, signature, arguments, shortcut, traits, ...) \
    SH_WRAP(result, shmem_##stem, signature, arguments, shortcut, traits, \
            .ctx = SHMEM_CTX_DEFAULT, __VA_ARGS__) \
    SH_WRAP(result, shmem_ctx_##stem, (shmem_ctx_t ctx, SH_UNWRAP signature), \
            (ctx, SH_UNWRAP arguments), NULL, traits, .ctx = ctx, __VA_ARGS__)
/* clang-format on */

#endif
