#!/usr/bin/env bash
# Long host lists, IPv6 addresses, max_slots and Flux, with stand-ins for prterun and flux.
# shellcheck disable=SC2016 # for the stand-ins' shells
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

# Prints the host file that it is given.
reading_stand_in() {
    stand_in
    printf '#!/bin/sh\nuntil [ "${1?}" = --hostfile ]; do shift; done; cat "$2"\n' >prterun
}

long_list() {
    export TMPDIR=$PWD/tmp
    mkdir tmp
    reading_stand_in
    seq -f "node%g.$(printf '%060d.' 1 2 3)example slots=2" 10000 >hosts
    limited oshrun -f hosts ./program | cmp - hosts
    limited oshrun -f hosts -l ./program | cmp - hosts
    limited oshrun -f hosts --show ./program >shown
    limited sh shown | cmp - hosts
    [[ -z $(ls -A tmp) ]] || fail "files in TMPDIR"
}
check "a host file of 10,000 long names reaches prterun, in no temporary file" long_list

addresses() {
    reading_stand_in
    printf '%s\n' 'FD00:0::1' '[fd00::1]:2' ' fd00:: slots = 4 # x' '[fd00::2] : 5' 'me@[fd00::3]' \
        'fd00:0:0:0:0:0:0:4:6' '::ffff:192.0.2.1' 'a:7' >hosts
    run -f hosts --host '[fd00::5]:8,fd00::5:9' ./program
    expect_lines 'fd00::1 slots=3' 'fd00:: slots=4' 'fd00::2 slots=5' 'me@fd00::3 slots=1' \
        'fd00::4 slots=6' '192.0.2.1 slots=1' 'a slots=7' 'fd00::5 slots=8' 'fd00::5:9 slots=1'
    run --host '[::1]:2' printenv PMIX_RANK
    expect_lines 0 1
    local entry
    for entry in '[fd00::1' '[a]' 'fd00::1::2' 'a:1:2' '[]:2'; do
        refused 2 'not a host name or an IPv6 address' --host "$entry" ./program
    done
    refused 2 'has a zone' --host 'fe80::1%eth0' ./program
    refused 2 'not a number of slots' --host '[fd00::1]:' ./program
    refused 2 "'x' is not understood" --host '[fd00::1]x' ./program
}
check "IPv6 addresses are taken bare, in brackets and with slots" addresses

max_slots() {
    stand_in
    echo 'localhost slots=1 max_slots=2' >hosts
    run -f hosts -np 2 true
    expect_quiet_success
    run -f hosts -np 3 true
    expect_status 0
    expect_warning 'localhost gets 3 PEs, more than its max_slots=2'
    printf 'a slots=2\nb slots=2 max_slots=3\n' >hosts
    run -f hosts -np 7 ./program
    [[ -z $ERR ]]
    run -f hosts -np 8 ./program
    expect_warning 'b gets 4 PEs, more than its max_slots=3$'
    run -f hosts -N 5 ./program
    expect_warning 'b gets 5 PEs'
}
check "an exceeded max_slots gets a warning" max_slots

hydra_fields() {
    stand_in
    printf 'a:2 ifhn=a-ib\nb:2 binding=user:0,1\n' >hosts
    run -f hosts ./program
    expect_given '[--host][a:2,b:2]'
    expect_warning "line 1: 'ifhn=a-ib' has no effect"
}
check "Hydra's further fields get one warning" hydra_fields

flux_allocation() {
    stand_in
    cat >flux <<'END'
#!/bin/sh
case $* in
'getattr size') echo "$SIZE" ;;
'getattr security.owner') echo "$OWNER" ;;
'hostlist --expand instance') echo a b c d ;;
'resource list --states=up --no-header --format={rlist}') echo "$RESOURCES" ;;
*) exit 1 ;;
esac
END
    chmod +x flux
    export PATH=$PWD:$PATH FLUX_URI=local://$PWD/broker SIZE=4 OWNER=$UID
    export RESOURCES='rank[0-1,3]/core[0-3,8],gpu[0-1] rank2/core5'
    run -np 4 true
    expect_given '[--host][a:5,b:5,d:5,c:1]'
    run -np 4 --host a,c true
    expect_given '[--host][a:1,c:1]'
    SIZE=1 SLURM_NNODES=2 run -np 2 true
    expect_quiet_success
    FLUX_JOB_ID=f1 run -np 2 true
    expect_quiet_success
    OWNER=$((UID + 1)) run -np 2 true
    expect_quiet_success
    SIZE='' run -np 2 true
    expect_warning "Flux's hosts are not used"
    RESOURCES=rank9/core0 run -np 2 true
    expect_status 0
    expect_warning 'name them with --host'
}
check "a Flux allocation of several hosts is handed over, and no other instance" flux_allocation
