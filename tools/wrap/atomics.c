/* Atomics and signal updates. */
#include "tools/wrap/wrap.h"

/* clang-format off */
#define ON(field, word) .field = word, .count = 1, .pe = pe

/* The traits and the call's fields, by the name of the routine's first argument and the second. */
#define AS_source(...) SH_ON_WORD(ATOMIC, source, ), ON(source, source)
#define AS_dest(...) SH_ON_WORD(ATOMIC, dest, ), ON(dest, dest)
#define AS_fetch(word, ...) \
    SH_TRAITS_AND(ATOMIC, sizeof *word, .type = SH_TYPE_OF(*word)), ON(word, word), \
    SH_DETAILS(.fetch = fetch)
#define AS(first, ...) AS_##first(__VA_ARGS__)

#define ATOMIC(result, stem, generic, signature, arguments) \
    SH_WRAP_BOTH(result, stem, signature, arguments, AS arguments)
#define OLD_ATOMIC(result, stem, generic, signature, arguments) \
    SH_WRAP(result, shmem_##stem, signature, arguments, AS arguments, \
            .ctx = SHMEM_CTX_DEFAULT)

SHMEM_SYMHEAP_EXTENDED_AMO_TYPES(SHMEM_SYMHEAP_EXTENDED_AMO, ATOMIC)
SHMEM_SYMHEAP_AMO_TYPES(SHMEM_SYMHEAP_AMO, ATOMIC)
SHMEM_SYMHEAP_BITWISE_AMO_TYPES(SHMEM_SYMHEAP_BITWISE_AMO, ATOMIC)
SHMEM_SYMHEAP_OLD_AMO_TYPES(SHMEM_SYMHEAP_OLD_AMO, OLD_ATOMIC)
SHMEM_SYMHEAP_OLD_EXTENDED_AMO_TYPES(SHMEM_SYMHEAP_OLD_EXTENDED_AMO, OLD_ATOMIC)

OLD_ATOMIC(long, swap, none, (long *dest, long value, int pe), (dest, value, pe))

#define SIGNAL(stem, update) \
    SH_WRAP_BOTH(void, stem, (uint64_t *sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe), \
                 SH_ON_WORD(ATOMIC, sig_addr, .signal_update = update), ON(dest, sig_addr))
SIGNAL(signal_add, SH_ADDS_SIGNAL)
SIGNAL(signal_set, SH_SETS_SIGNAL)
/* clang-format on */
