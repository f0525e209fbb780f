#!/usr/bin/env bash
# The Fortran interface: its routines, its include files, oshfort, and what the tools see.
# shellcheck source=tests/fortran/common.sh
source "$SOURCE/tests/fortran/common.sh"
# shellcheck source=tests/tools/tools.sh
source "$SOURCE/tests/tools/tools.sh"

export LC_ALL=C
# Those of the specification's synopses, its my_pe, num_pes and shmem_put, and
# shmem_clear_cache_line_inv, which it gives only in C.
readonly ROUTINES=173

check "every routine works on one node" chapters shm 4 0
check "every routine works between nodes" chapters mixed 3 0
check "every routine works under the checker" chapters shm 3 0 --check

exports() {
    need_fortran
    nm -D --defined-only --with-symbol-versions "$STAGE/lib/libshmem.so" | awk '{ print $3 }' >all
    sed -n 's/\([^_]\)_@@SYMHEAP_1\.1$/\1/p' all | sort >once
    (($(wc -l <once) == ROUTINES)) || fail "$(wc -l <once) routines"
    sed -n 's/__@@SYMHEAP_1\.1$//p' all | sort | diff once -
    chapters shm 1 0
    nm -u "$WORK/chapters0/chapters0" | sed -n 's/.* \(.*\)_@SYMHEAP.*/\1/p' | sort | diff once -
    nm -D --defined-only "$TOOLS" | sed -n 's/.* \(.*\)__$/\1/p' | sort | diff once -
    if ldd "$STAGE/lib/libshmem.so" "$TOOLS" | grep -E 'libgfortran|libquadmath'; then fail "C loads these"; fi
}
check "each routine has both spellings, a test and a wrapper; C loads no Fortran" exports

constants() {
    local name value
    while read -r name value; do
        [[ $name == SHMEM_SYNC_SIZE ]] && value="$value * 4 / sizeof(long)"
        echo "_Static_assert($name == $value, \"$name\");"
    done < <(sed -n 's/ *parameter (\(.*\) = \([0-9]*\))$/\1 \2/p' "$STAGE/include/shmem.fh") >same.c
    (($(wc -l <same.c) == 11))
    oshcc -fsyntax-only -include shmem.h same.c
}
check "shmem.fh agrees with shmem.h" constants

include_files() {
    local file form
    need_fortran
    for file in shmem.fh mpp/shmem.fh shmemx.fh mpp/shmemx.fh; do
        printf "      subroutine s%s\n      implicit none\n      include '%s'\n      end\n" "${file//[.\/]/}" "$file"
    done >units.f
    printf '      subroutine cpp\n#include <shmem.fh>\n      end\n' >>units.f
    for form in -ffixed-form -ffixed-line-length-132 -ffree-form; do
        oshfort -fsyntax-only -cpp -std=f95 -Wall -Werror "$form" units.f
    done
}
check "the include files are standard, in fixed and free form" include_files

check "an old program reaches every kind of symmetric variable" old_style shm old
check "so it does between nodes, with two underscores" old_style mixed underscores -fsecond-underscore

wide_defaults() {
    need_fortran
    capture oshfort -fdefault-integer-8 -c "$HERE/testing.f90"
    expect_status 2
    expect_err '4-byte INTEGERs; leave out -fdefault-integer-8'
    capture bash -c "$(oshfort -show -c "$HERE/testing.f90") -fdefault-integer-8"
    expect_failure
    expect_err 'Division by zero'
    capture oshfort -fdefault-real-8 -c "$HERE/testing.f90"
    expect_status 0
    expect_err 'warning: -fdefault-real-8 does not widen'
}
check "8-byte default INTEGERs are refused, and REALs get a warning" wide_defaults

other_compilers() {
    [[ $(SYMHEAP_FC='echo other' oshfort -c x.f) != *cray-pointer* ]]
    SYMHEAP_FC=missing capture oshfort x.f
    expect_status 127
    expect_err "no compiler 'missing'.*SYMHEAP_FC"
}
check "SYMHEAP_FC chooses the compiler, and only GNU's gets GNU's flags" other_compilers

# mistake N NAME [OPTION...]
mistake() {
    fortran mistakes "${STRICT[@]}" testing.f90 mistakes.f90
    capture job shm "$1" "${@:3}" "$WORK/mistakes/mistakes" "$2"
}

line_of() {
    if built_with LIBDW; then
        echo "mistakes.f90:$(grep -n "@$1\$" "$HERE/mistakes.f90" | cut -d : -f 1)"
    else
        echo '[^ ]*\+0x[0-9a-f]+'
    fi
}

# refused N NAME MESSAGE [OPTION...]
refused() {
    mistake "$1" "$2" "${@:4}"
    expect_status 1
    expect_err "$3"
}

library_errors() {
    refused 1 early 'shmem_quiet: .*shmem_init'
    refused 2 negative 'shmem_integer_put: nelems is -1'
    refused 2 private 'shmem_integer_put: .* not symmetric.*COMMON or SAVE'
    refused 2 freed_twice 'shpdeallc: .* already freed'
    SHMEM_SYMMETRIC_SIZE=16M refused 2 full 'shpalloc: there is no room for 2147483647 words'
    refused 2 unheld 'shmem_clear_lock: this PE does not hold the lock'
    refused 1 set_twice 'shmem_set_lock: .* already held'
    refused 1 many_locks 'shmem_set_lock: this PE holds more than 4096 locks'
}
check "the library names the Fortran routine of a mistake" library_errors

checker() {
    refused 2 overrun "shmem_put8\(.*nelems=6.*\) at $(line_of overrun): dest overruns the 40-byte block \
allocated at $(line_of allocation) by 8 bytes" --check
    refused 2 private "at $(line_of private): .* COMMON or with SAVE" --check
    refused 2 negative "nelems is -1.*called at $(line_of negative)" --check
    refused 2 freed_twice "shpdeallc\(.*\) at $(line_of freed_twice): the block was already freed" --check
    refused 2 dirty_sync "at $(line_of dirty_sync): pSync\(128\) is 5" --check
}
check "the checker names the Fortran routine and line" checker

hang_report() {
    mistake 2 hang --hang-timeout 0.3
    expect_failure
    expect_err "shmem_int4_wait_until.* at $(line_of hang)"
    expect_err " $(variable flag) > 3, now 0"
}
check "the hang report names the Fortran routine, line and variable" hang_report

profile() {
    mistake 2 none --profile profile.html
    expect_status 0
    local put='.sites[] | select(.routine == "shmem_integer_put")'
    expect_json profile.json "[$put | .calls, .bytes]" '[6,24]'
    jq -r "$put | .site" profile.json | grep -Ex "$(line_of counted)"
}
check "the profile names the Fortran routine and line" profile

endings() {
    mistake 3 stop
    expect_status 3
    mistake 3 global_exit
    expect_status 7
    [[ $(cat fort.2[012] | xargs) == 'written written written' ]]
}
check "STOP 3 ends the job, and shmem_global_exit flushes every PE's units" endings
