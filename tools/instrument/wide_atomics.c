/* Apart, so that only a program that has such atomics needs libatomic. */
#include "tools/instrument/atomics.h"

#ifdef __clang__
#pragma GCC diagnostic ignored "-Watomic-alignment"
#endif

__extension__ typedef unsigned __int128 wide_word;
SH_ATOMIC_HOOKS(128, wide_word)
