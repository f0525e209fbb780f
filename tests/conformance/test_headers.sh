#!/usr/bin/env bash
# The public headers, in each language and with each compiler.
# shellcheck source=tests/lib/harness.sh
source "$(dirname "$0")/../lib/harness.sh"
# shellcheck source=tests/conformance/programs.sh
source "$HERE/programs.sh"

export LC_ALL=C
readonly OURS='_?SHMEMX?_.*|p?shmemx?(_.*)?|p?(start_pes|_my_pe|_num_pes|shmalloc|shfree|shrealloc|shmemalign)'
readonly CUDAS=CUstream_st # the tag behind cudaStream_t, which no program can have for its own
readonly TYPED_CHAPTERS="scalars rma atomics waiting collectives"

# compile COMPILER STANDARD ARGUMENT...: by -I, since a system header's warnings would be hidden.
compile() {
    local language=c
    command -v "$1" >/dev/null || skip "$1 is not installed"
    [[ $2 == c++* ]] && language=c++
    "$1" -x "$language" -std="$2" -Wall -Wextra -pedantic -Wshadow -Wundef -Werror \
        -I"$STAGE/include" -I"$SOURCE/tests/lib" "${@:3}"
}

headers_are_clean() {
    local header
    for header in shmem.h shmemx.h pshmem.h; do
        printf '#include <%s>\nint main(void) { return shmem_my_pe(); }\n' "$header" >alone.c
        compile "$@" -fsyntax-only alone.c
    done
    compile "$@" -fsyntax-only "$HERE/constants.c"
    compile "$@" -O2 -c "$HERE/constants.c"
}

generics_are_clean() {
    local name
    for name in $TYPED_CHAPTERS; do
        compile "$@" -D_GNU_SOURCE -DGENERIC -fsyntax-only "$HERE/$name.c"
    done
}

c11_generics_work() {
    local name binary
    for name in $TYPED_CHAPTERS; do
        binary=$(chapter "$name" -DGENERIC -pedantic)
        capture job shm 3 "$binary"
        expect_quiet_success
    done
}

cxx_overloads_work() {
    local name binary
    for name in $TYPED_CHAPTERS; do
        echo "#include \"$HERE/$name.c\"" >"$name.cpp"
        binary=$(program "$PWD/$name.cpp" "$(optimisation_of "$name")" -DGENERIC -pedantic)
        capture job shm 3 "$binary"
        expect_quiet_success
    done
}

# words COMPILER STANDARD FILE: the identifiers in the preprocessed file.
words() {
    compile "${@:1:2}" -O2 -E -P "${@:3}" | grep -Eo '[A-Za-z_][A-Za-z0-9_]*' | sort -u
}

macros() {
    compile "${@:1:2}" -O2 -E -dM "$3" | sed 's/^#define \([A-Za-z0-9_]*\).*/\1/' | sort -u
}

# Any word of the headers that is not ours, such as a parameter's name, must be free for a type and
# a variable of the program's.
no_names_leak() {
    local keywords='const|volatile|default|if|else|pragma|void|float|double|inline|return|extern|template|typename|static|static_cast|noexcept|while|struct|union|sizeof|typedef|__.*|_[A-Z].*'
    printf '#include <stddef.h>\n#include <stdint.h>\n' >standard.c
    printf '#include <pshmem.h>\n#include <mpp/shmem.h>\n#include <mpp/shmemx.h>\n' >ours.c
    if comm -13 <(macros "$@" standard.c) <(macros "$@" ours.c) | grep -Evx "$OURS"; then
        fail "these macros leak"
    fi
    comm -13 <(words "$@" standard.c) <(words "$@" ours.c) | grep -Evx "$OURS|$CUDAS|$keywords" |
        sed 's/.*/enum & { & };/' | cat ours.c - >clash.c
    grep -q 'enum nelems' clash.c || fail "found no words to try"
    compile "$@" -O2 -Wno-shadow -fsyntax-only clash.c
}

# Programs define macros before their includes, or with -D. Here every word in the headers' text is
# one, unless it is reserved, and must neither be expanded nor lost.
survives_macros() {
    local keywords='bool|export|final|register|break|case|char|const|default|defined|do|double|else|extern|for|float|if|inline|int|long|noexcept|reinterpret_cast|return|short|signed|sizeof|static|static_cast|struct|template|this|typedef|typename|union|unsigned|void|volatile|while|and|or|xor|not|new|NULL|.*_t|_.*'
    find "$SOURCE/include" -name '*.h' -exec grep -Eoh '\b[A-Za-z_]\w*' {} + | sort -u |
        grep -Evx "$OURS|$CUDAS|$keywords" >words
    grep -qx npes words || fail "found no words to try"
    {
        printf '#include <stddef.h>\n#include <stdint.h>\n'
        sed 's/.*/#define & 1 ]/' words
        printf '#include <%s.h>\n' shmem shmemx pshmem
        sed 's/.*/#ifndef &\n#error lost\n#endif/' words
        echo 'long use_(long *word_) { shmem_put(word_, (word_), 1, 0); shmem_set_lock(word_);
              shmem_wait_until(word_, 1, 1L); shmem_sum_reduce(SHMEM_TEAM_WORLD, word_, word_, 1);
              return shmem_g(SHMEM_CTX_DEFAULT, (word_), 0) + shmem_fadd(word_, 1L, 0); }'
        sed 's/.*/#undef &/' words
        echo 'size_t fields_(shmemx_heap_info_t *info) { return info->size + info->used; }'
    } >user.c
    compile "$@" -O2 -c user.c
}

deprecation_is_opt_in() {
    local call
    echo '#include <pshmem.h>
int main(void) { static long word; (void)word; CALL; return 0; }' >call.c
    compile "$@" -fsyntax-only -DSHMEM_SYMHEAP_WARN_DEPRECATED -DCALL='shmem_atomic_inc(&word, 0)' call.c
    compile "$@" -fsyntax-only -DSHMEM_SYMHEAP_WARN_DEPRECATED -DCALL='shmem_sync(SHMEM_TEAM_WORLD)' call.c
    for call in 'start_pes(0)' 'shmem_inc(&word, 0)' 'shmem_barrier(0, 0, 1, &word)'; do
        compile "$@" -fsyntax-only -DCALL="$call" call.c
        capture compile "$@" -fsyntax-only -DSHMEM_SYMHEAP_WARN_DEPRECATED -DCALL="$call" call.c
        expect_err 'is deprecated'
    done
}

for dialect in gcc:c99 gcc:c11 g++:c++11 clang:c99 clang:c11 clang++:c++11; do
    check "the headers are clean in $dialect" headers_are_clean "${dialect%:*}" "${dialect#*:}"
done
for dialect in gcc:c11 g++:c++11; do
    check "no names leak in $dialect" no_names_leak "${dialect%:*}" "${dialect#*:}"
    check "deprecation warnings come only when asked for in $dialect" \
        deprecation_is_opt_in "${dialect%:*}" "${dialect#*:}"
done
for dialect in gcc:c11 g++:c++11 clang:c11 clang++:c++11; do
    check "a program's macros leave the headers alone in $dialect" \
        survives_macros "${dialect%:*}" "${dialect#*:}"
done
for dialect in clang:c11 clang++:c++11; do
    check "every generic is clean in $dialect" generics_are_clean "${dialect%:*}" "${dialect#*:}"
done
check "every C11 generic reaches the right routine" c11_generics_work
check "every C++ overload reaches the right routine" cxx_overloads_work
