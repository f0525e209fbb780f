#!/usr/bin/env bash
# Our declarations of the CUDA driver, against the toolkit's cuda.h.
source "$SOURCE/tests/lib/harness.sh"

HEADERS=(sshmem/cuda_api.h tests/gpu/driver.h tests/gpu/stand_in/codes.h)

find_toolkit() {
    local nvcc folder
    nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
    for folder in ${CUDA_HOME:+"$CUDA_HOME/include"} ${nvcc:+"${nvcc%/*}/../include"} \
        /usr/local/cuda/include /usr/include; do
        if [[ -f $folder/cuda.h ]]; then
            TOOLKIT=$folder
            return
        fi
    done
    skip "no CUDA toolkit here"
}

# compare [SED-ARGUMENT...]: compares copies of our headers, edited by sed.
compare() {
    local header
    find_toolkit
    for header in "${HEADERS[@]}"; do
        mkdir -p "$(dirname "$header")"
        sed -e '' "$@" "$SOURCE/$header" >"$header"
    done
    # The declarations in driver.h would clash with the toolkit's, so only its list is taken. The
    # constants are read from the headers, so that a new one cannot go unchecked.
    {
        oshcc -E -dM -I. tests/gpu/driver.h | grep '^#define TEST_CUDA_CALLS('
        printf '#define CONSTANTS(X)'
        grep -ohE '\bSH_CU\w+ = [^,}]+' "${HEADERS[@]}" | sed -E 's/SH_(\w+) =(.*)/ X(\1,\2)/' | tr -d '\n'
        echo
    } >lists.h
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    oshcc -std=c11 -Wall -Wextra -Werror $SANITIZER_FLAGS -I. -I"$TOOLKIT" \
        -o declarations "$HERE/declarations.c"
    capture limited ./declarations
}

agree() {
    compare
    expect_quiet_success
}

mistakes_show() {
    compare -e 's/INTERPROCESS = 4/INTERPROCESS = 8/' -e 's/NOT_READY = 600/NOT_READY = 601/' \
        -e 's/bytes\[64\]/bytes[32]/' -e 's/size_t width, height/size_t height, width/' \
        -e 's/X(cuMemFree, _v2,/X(cuMemFree, ,/' \
        -e 's/\(X(cuMemAlloc, .*\)size_t/\1unsigned/' \
        -e 's/\(X(cuStreamWaitEvent, .*\), unsigned flags/\1/' \
        -e 's/\(X(cuDeviceGetCount, .*\)int/\1long/'
    expect_status 1
    local what
    for what in "value of CU_EVENT_INTERPROCESS" "value of CUDA_ERROR_NOT_READY" \
        "size of CUipcMemHandle" "field Height" "symbol cuMemFree_v2" "type of cuMemAlloc" \
        "type of cuStreamWaitEvent" "type of cuDeviceGetCount"; do
        expect_out "^differs: the $what$"
    done
}

check "constants, layouts, types and symbols are the toolkit's" agree
check "a wrong declaration of each kind is found" mistakes_show
