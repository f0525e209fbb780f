#!/usr/bin/env bash
# Host lists, and the hand-over to prterun. A stand-in prints what prterun would be given.
# shellcheck disable=SC2016 # a dollar sign must survive as text
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

host_list() {
    stand_in
    run -np 5 --host ' Alpha:2, beta ,ALPHA' -H gamma ./program 'two words'
    expect_given '[--host][alpha:3,beta:1,gamma:1]'
    expect_given '[-np][5][./program][two words]'
    expect_given '[--allow-run-as-root]'
    expect_given '[--map-by][slot:oversubscribe]'
    run -N 2 --bind-to core --host a,b ./program
    expect_given '[--map-by][ppr:2:node:oversubscribe][--bind-to][core]'
    run --map-by node --host a,b ./program
    expect_given '[--map-by][node:oversubscribe]'
}
check "--host hands the job to prterun, whose status is the job's" host_list

# under_both_names PARAMETER VALUE...
under_both_names() {
    while (($#)); do
        printf '[--prtemca][%s_keepalive_%s][%s]' oob_tcp "$1" "$2" prte "$1" "$2"
        shift 2
    done
}

keepalive() {
    local name
    stand_in
    run --host a,b ./program
    expect_given "$(under_both_names time 7 intvl 7 probes 6)"
    for name in oob_tcp_keepalive_time prte_keepalive_time; do
        run --host a,b -x SYMHEAP_PEER_TIMEOUT=800 --prtemca $name 9 ./program
        expect_given "[--allow-run-as-root]$(under_both_names intvl 100 probes 6)"
    done
    SYMHEAP_PEER_TIMEOUT=0 run --host a,b ./program
    expect_given '[--allow-run-as-root][--map-by]'
}
check "prterun's keepalive follows the peer timeout, unless the user sets it" keepalive

beside_slingshot() {
    capture limited unshare --map-root-user --mount sh -c \
        'mount -t tmpfs none /sys/class && mkdir -p /sys/class/cxi/cxi0 && exec oshrun "$@"' - "$@"
}

first_host_joins_a_job_step() {
    local parameter='[--prtemca][ras_base_launch_orted_on_hn][1]'
    unshare --map-root-user --mount true 2>/dev/null || skip "cannot create user namespaces"
    stand_in
    SLURM_JOB_ID=7 SLURM_NODELIST=a,b beside_slingshot --host a,b ./program
    expect_given "$parameter"
    beside_slingshot --host a,b ./program
    [[ $OUT == *'[./program]' && $OUT != *"$parameter"* ]] || fail "it was set outside Slurm"
    SLURM_JOB_ID=7 SLURM_NODELIST=a,b beside_slingshot --host a,b --prtemca ras_base_launch_orted_on_hn 0 ./program
    [[ $OUT == *'[./program]' && $OUT != *"$parameter"* ]] || fail "the user's value was overridden"
}
check "under Slurm on Slingshot, the first host gets a daemon too" first_host_joins_a_job_step

several_programs() {
    stand_in
    run --host a:2,b:2 -np 2 ./first : -np 2 ./second
    expect_given '[--map-by][slot][--bind-to][none][--host][a:2,b:2]'
    [[ $OUT != *'[:]'*--host* ]] || fail "prterun would count the slots twice"
}
check "programs separated by a colon share the hosts' slots" several_programs

host_files() {
    local text
    stand_in
    for text in 'a slots=2\nb\n' 'a:2\nb:1' 'a\nb\na\n' 'a slots=2\r\nb\r\n' 'a slots=2\rb\r' \
        '\xef\xbb\xbfa slots=2\nb\n' '# nodes\n\n  A\tSLOTS = 2  # big\n\nB max_slots=1\n\n'; do
        printf '%b' "$text" >hosts
        run --hostfile hosts ./program
        expect_given '[--host][a:2,b:1]'
    done
}
check "host files are read in any case, spacing and line ending" host_files

bad_host_file() {
    printf '%b' "$1" >hosts
    run --hostfile hosts ./program
    expect_status 2
    expect_one_error_line "$2"
}

bad_hosts() {
    stand_in
    bad_host_file 'a\r\nb slots=many\r\n' "hosts, line 2: 'many' is not a number of slots"
    bad_host_file 'a slots=0\n' "line 1: '0' is not a number"
    bad_host_file 'a b\n' "line 1: 'b' is not understood"
    bad_host_file '-oProxyCommand\n' 'not a host name'
    bad_host_file 'a;b\n' 'not a host name'
    bad_host_file '# nothing\n' 'names no host'
    bad_host_file '' 'names no host'
    bad_host_file '\xff\xfea\0\n\0' 'not plain text'
    run --hostfile missing ./program
    expect_one_error_line "cannot read the host file 'missing'"
    run --host , ./program
    expect_one_error_line 'names no host'
}
check "a bad host file is refused, with its line" bad_hosts

forwarded() {
    stand_in
    SHMEM_DEBUG=1 SMA_INFO=1 SYMHEAP_BATCH='o $n' NAMED=2 PRIVATE=3 LD_LIBRARY_PATH=/mine \
        run --host a,b -x NAMED ./program
    local assignment
    for assignment in SHMEM_DEBUG=1 SMA_INFO=1 'SYMHEAP_BATCH=o $n' NAMED=2 LD_LIBRARY_PATH=/mine \
        UCX_NET_DEVICES=lo; do
        expect_given "[-x][$assignment]"
    done
    [[ $OUT != *PRIVATE* ]]
}
check "settings, -x and the library path are forwarded, and other variables are not" forwarded

batch_allocations() {
    stand_in
    SLURM_JOB_NUM_NODES=2 run -np 4 true
    expect_given '[-np][4][true]'
    printf 'a\na\nb\n' >nodes
    PBS_NODEFILE=nodes run -np 4 true
    expect_status 9
    printf 'a\na\n' >nodes
    SLURM_JOB_NUM_NODES=1 PBS_NODEFILE=nodes run -np 4 true
    expect_quiet_success
    SLURM_JOB_NUM_NODES=2 run -np 2 --host "$(uname -n)" true
    expect_quiet_success
}
check "an allocation of several hosts is handed over, and one of one host is not" batch_allocations

no_prterun() {
    capture limited env PATH=/nonexistent "$STAGE/bin/oshrun" --host a,b ./program
    expect_status 127
    expect_one_error_line 'needs prterun.*install PRRTE or Open MPI 5'
}
check "without prterun, oshrun says how to get it" no_prterun

shown_command_runs() {
    SYMHEAP_PRTERUN=$(find_prterun) || skip "prterun is not installed"
    export SYMHEAP_PRTERUN
    run --show --host localhost:1 -x "A=it's \$5" -np 2 sh -c 'echo "$A"' : -np 1 -x B=b sh -c 'echo "$A $B"'
    capture limited sh -c "$OUT"
    expect_status 0
    expect_lines "it's \$5" "it's \$5" "it's \$5 b"
}
check "the real prterun accepts the command that --show prints" shown_command_runs
