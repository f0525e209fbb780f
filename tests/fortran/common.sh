# shellcheck shell=bash
# What the tests of the Fortran interface share.
# shellcheck source=tests/lib/harness.sh
source "$SOURCE/tests/lib/harness.sh"

need_fortran() {
    command -v "$(oshfort -show | cut -d ' ' -f 1)" >/dev/null || skip "there is no Fortran compiler"
}

# fortran NAME ARGUMENT...: runs oshfort beside the tests, once a run, to make $WORK/NAME/NAME.
fortran() {
    local folder=$WORK/$1
    need_fortran
    [[ $folder/$1 -nt $BEGUN ]] && return
    mkdir -p "$folder"
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    (cd "$HERE" && oshfort -g $SANITIZER_FLAGS -J "$folder" -o "$folder/$1" "${@:2}")
}
BEGUN=$WORK/begun
touch "$BEGUN"

STRICT=(-Wall -Wextra -Werror -ffree-line-length-none)

# chapters LAYOUT N LEVEL [OPTION...]: with -OLEVEL, and options for oshrun.
chapters() {
    fortran "chapters$3" "-O$3" "${STRICT[@]}" testing.f90 transfers.f90 atomics.f90 collectives.f90 \
        reductions.F90 locks.f90 heap.f90 chapters.f90
    capture job "$1" "$2" "${@:4}" "$WORK/chapters$3/chapters$3"
    expect_quiet_success
}

# old_style LAYOUT NAME FLAG...
old_style() {
    fortran "$2" -O2 old_style.f "${@:3}"
    capture job "$1" 3 "$WORK/$2/$2"
    expect_quiet_success
    [[ $(cat fort.2[012] | xargs) == 'finished finished finished' ]]
}
