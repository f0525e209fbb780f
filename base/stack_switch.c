#include "base/stack_switch.h"

#include "base/diag.h"

#include <unwind.h>

/* A switch pushes the registers that a call must preserve. sh_stack_start calls the entry, and
 * tells unwinders that the stack ends there. */
#define BEGIN(name)                                                                     \
    ".pushsection .text\n.p2align 4\n.globl " #name "\n.hidden " #name "\n.type " #name \
    ", %function\n" #name ":\n.cfi_startproc\n"
#define PERSONALITY ".cfi_personality 0x1b, sh_stack_personality\n" /* by its distance */
#define END(name) ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection\n"

/* clang-format off */
#if defined(__x86_64__) && !defined(SH_PORTABLE_SWITCH)

#define PUSH(name) "push %" #name "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %" #name ", 0\n"
#define POP(name) "pop %" #name "\n.cfi_adjust_cfa_offset -8\n.cfi_restore %" #name "\n"
__asm__(BEGIN(sh_stack_switch)
        PUSH(rbp) PUSH(rbx) PUSH(r12) PUSH(r13) PUSH(r14) PUSH(r15)
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        POP(r15) POP(r14) POP(r13) POP(r12) POP(rbx) POP(rbp)
        "ret\n"
        END(sh_stack_switch)
        BEGIN(sh_stack_start)
        PERSONALITY
        ".cfi_undefined %rip\n"
        "nop\n"
        "mov %r14, %rdi\n"
        "call *%r15\n"
        "ud2\n"
        END(sh_stack_start));
enum { SAVED_WORDS = 7, ENTRY = 0, ARGUMENT = 1, RETURN_ADDRESS = 6, NOP_BYTES = 1 };

bool sh_stack_switch_works(void)
{
    uintptr_t shadow = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow)); /* does nothing without a shadow stack */
    return !shadow;
}

#elif defined(__aarch64__) && !defined(SH_PORTABLE_SWITCH)

#define STORE(a, b, at) \
    "stp " #a ", " #b ", [sp, " #at "]\n.cfi_rel_offset " #a ", " #at "\n" \
    ".cfi_rel_offset " #b ", " #at " + 8\n"
#define LOAD(a, b, at) \
    "ldp " #a ", " #b ", [sp, " #at "]\n.cfi_restore " #a "\n.cfi_restore " #b "\n"
#define EACH_PAIR(X) \
    X(x19, x20, 0) X(x21, x22, 16) X(x23, x24, 32) X(x25, x26, 48) X(x27, x28, 64) \
    X(x29, x30, 80) X(d8, d9, 96) X(d10, d11, 112) X(d12, d13, 128) X(d14, d15, 144)
__asm__(BEGIN(sh_stack_switch)
        "hint 34\n" /* bti c */
        "sub sp, sp, 160\n.cfi_adjust_cfa_offset 160\n"
        EACH_PAIR(STORE)
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        EACH_PAIR(LOAD)
        "add sp, sp, 160\n.cfi_adjust_cfa_offset -160\n"
        "ret\n"
        END(sh_stack_switch)
        BEGIN(sh_stack_start)
        PERSONALITY
        ".cfi_undefined x30\n"
        "nop\n"
        "mov x0, x20\n"
        "blr x19\n"
        "brk 0\n"
        END(sh_stack_start));
enum { SAVED_WORDS = 20, ENTRY = 0, ARGUMENT = 1, RETURN_ADDRESS = 11, NOP_BYTES = 4 };

bool sh_stack_switch_works(void)
{
    register uintptr_t is_off __asm__("x16") = 1;
    __asm__ volatile("hint 40" : "+r"(is_off)); /* chkfeat, for the guarded control stack */
    return is_off;
}

#else
#define HAS_NO_SWITCH
#endif
/* clang-format on */

#ifdef HAS_NO_SWITCH

bool sh_stack_switch_works(void)
{
    return false;
}

void *sh_stack_prepare(void *top, void (*entry)(void *), void *argument)
{
    (void)top, (void)entry, (void)argument;
    __builtin_trap();
}

void sh_stack_switch(void **saved, void *next)
{
    (void)saved, (void)next;
    __builtin_trap();
}

#else

SH_HIDDEN void sh_stack_start(void);
SH_HIDDEN _Unwind_Reason_Code sh_stack_personality(int version, _Unwind_Action actions);

/* The unwinder has found no handler on the stack, so C++ is about to terminate the process. */
__attribute__((used)) _Unwind_Reason_Code sh_stack_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_SEARCH_PHASE)
        sh_warn("shmemx_forall",
                "an exception cannot leave an iteration; catch it within the body");
    return _URC_CONTINUE_UNWIND;
}

void *sh_stack_prepare(void *top, void (*entry)(void *), void *argument)
{
    uintptr_t *saved = (uintptr_t *)top - SAVED_WORDS;
    for (int i = 0; i < SAVED_WORDS; i++)
        saved[i] = 0;
    saved[ENTRY] = (uintptr_t)entry;
    saved[ARGUMENT] = (uintptr_t)argument;
    /* Unwinders look up the instruction before a return address. */
    saved[RETURN_ADDRESS] = (uintptr_t)sh_stack_start + NOP_BYTES;
    return saved;
}

#endif
