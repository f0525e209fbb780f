# shellcheck shell=bash
# What the GPU tests source. They run on the driver in stand_in/, or with TEST_REAL_GPU=1 on the
# machine's own.
#
#   gpu_program FILE [FLAG...]              like program, linked with the driver
#   gpu_passes LAYOUT N FILE [ARGUMENT...]  like passes
#   needs_stand_in                          within a check, skips it on the real driver
source "$SOURCE/tests/lib/harness.sh"

unset "${!STAND_IN_@}"
read -ra C_COMPILER < <(sed -n 's/^CC = //p' "$BUILD/Makefile")

on_real_gpu() {
    [[ ${TEST_REAL_GPU:-} == 1 ]]
}

# Its threads and its exit handler outlive a dlclose, hence nodelete.
build_stand_in() {
    local library=$WORK/libcuda.so.1 folder=$SOURCE/tests/gpu/stand_in
    if [[ -f $library && -z $(find "$folder" "$SOURCE/tests/gpu/driver.h" \
        "$SOURCE/sshmem/cuda_api.h" -newer "$library") ]]; then
        return
    fi
    # shellcheck disable=SC2086 # SANITIZER_FLAGS is a list of words
    "${C_COMPILER[@]}" -std=c11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wmissing-prototypes -Werror \
        -pthread $SANITIZER_FLAGS -I"$SOURCE" -shared -fPIC -fvisibility=hidden \
        -Wl,-soname,libcuda.so.1,-z,nodelete -o "$library.$$" "$folder"/*.c &&
        ln -sf libcuda.so.1 "$WORK/libcuda.so" && mv "$library.$$" "$library"
}

if on_real_gpu; then
    # Containers often keep the driver where only LD_LIBRARY_PATH finds it.
    IFS=: read -ra DRIVER_FLAGS <<<"${LD_LIBRARY_PATH:-}"
    DRIVER_FLAGS=("${DRIVER_FLAGS[@]/%//.}")
    DRIVER_FLAGS=("${DRIVER_FLAGS[@]/#/-L}" -l:libcuda.so.1)
else
    build_stand_in || fail "the stand-in driver does not build"
    export LD_LIBRARY_PATH=$WORK${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    DRIVER_FLAGS=(-DSTAND_IN -L"$WORK" -lcuda)
fi

gpu_program() {
    program "$@" -I"$SOURCE" "${DRIVER_FLAGS[@]}"
}

gpu_passes() {
    local binary
    binary=$(gpu_program "$3")
    capture job "$1" "$2" "$binary" "${@:4}"
    expect_quiet_success
}

needs_stand_in() {
    if on_real_gpu; then skip "needs the stand-in driver"; fi
}
