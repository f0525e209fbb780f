#!/usr/bin/env bash
# Mapping and binding: on a simulated host, on the real one, and as handed to prterun.
# shellcheck disable=SC2086 # each case has its options in one string
# shellcheck source=tests/launcher/common.sh
source "$SOURCE/tests/launcher/common.sh"

# Two sockets of CPUs 0-7 and 8-15, each of two NUMA nodes with two cores of two hardware threads.
simulate() {
    export HWLOC_SYNTHETIC='package:2 l3:2 [numa] l2:2 core:1 pu:2'
}

# placed OPTIONS CPUS [WARNING]: CPUS has each PE's, in order, or - if it is not bound.
placed() {
    run $1 --display-map true
    if (($# > 2)); then expect_warning "$3"; else expect_quiet_success; fi
    expect_status 0
    [[ $(sed -n 's/.*(CPUs \(.*\))$/\1/p; s/.*Bound: N\/A/-/p' <<<"$OUT" | xargs) == "$2" ]] ||
        fail "$1: expected $2"
}

binding() {
    simulate
    placed '-np 2' '0-7 8-15'
    placed '-np 2 --bind-to core' '0-1 8-9'
    placed '-np 3 --bind-to socket' '0-7 0-7 8-15'
    placed '-np 2 -bind-to=Package:if-supported' '0-7 8-15'
    placed '-np 5 --bind-to NUMA' '0-3 0-3 4-7 8-11 12-15'
    placed '-np 3 --bind-to hwthread' '0 2 4'
    placed '-np 2 --bind-to l3' '0-3 4-7'
    placed '-np 2 --bind-to none' '- -'
    placed '-np 9 --bind-to core:overload-allowed' '0-1 0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15'
}
check "--bind-to takes each part of a host" binding

mapping() {
    simulate
    placed '-np 2 --map-by slot' '0-7 8-15'
    placed '-np 2 --map-by node --bind-to core' '0-1 2-3'
    placed '-np 3 --map-by core' '0-1 2-3 4-5'
    placed '-np 3 --map-by hwthread' '0 1 2'
    placed '-np 2 --map-by L2cache' '0-1 2-3'
    placed '-np 3 --map-by numa' '0-3 4-7 8-11'
    placed '-np 3 --map-by socket --bind-to core' '0-1 2-3 8-9'
    placed '-np 3 --map-by socket --bind-to core --rank-by slot' '0-1 8-9 2-3'
    placed '-np 3 --map-by socket:span --bind-to core --rank-by core' '0-1 2-3 8-9'
    placed '-np 5 --map-by core --bind-to socket' '0-7 0-7 0-7 0-7 8-15'
    placed '-N 2 --map-by socket:oversubscribe --bind-to none' '- -'
}
check "--map-by deals PEs out, and --rank-by numbers them" mapping

per_part() {
    simulate
    placed '--map-by ppr:4:node' '0-3 4-7 8-11 12-15'
    placed '--map-by PPR:2:Socket' '0-7 0-7 8-15 8-15'
    placed '-np 3 --map-by ppr:2:package --bind-to core' '0-1 2-3 8-9'
    placed '--map-by ppr:1:numa:pe=2' '0-3 4-7 8-11 12-15'
}
check "ppr sets the number of PEs" per_part

several_cpus() {
    simulate
    placed '-np 2 --cpus-per-proc 3' '0-5 6-11'
    placed '-np 2 --bind-to core:3' '0-5 6-11'
    placed '--host localhost:8 --map-by slot:PE=4' '0-7 8-15'
    placed '-np 2 --map-by core:PE=2' '0-3 4-7'
    placed '-np 2 --map-by socket:PE=2,span' '0-3 8-11'
    placed '-np 2 --map-by slot:PE=3:hwtcpus' '0-2 3-5'
    placed '-np 2 --cpus-per-rank=2 --use-hwthread-cpus' '0-1 2-3'
}
check "PE= and --cpus-per-proc give each PE several CPUs" several_cpus

two_kinds_of_memory() {
    HWLOC_SYNTHETIC='package:2 [numa] [numa] core:2 pu:1' placed '--map-by ppr:1:numa' '0-1 2-3'
}
check "NUMA nodes of the same CPUs count once" two_kinds_of_memory

not_honoured() {
    simulate
    placed '-np 3 --cpus-per-proc 3' '0-5 6-11 0-1,12-15' 'cannot each have 3 cores'
    placed '-np 3 --map-by ppr:1:socket' '0-7 0-7 8-15' 'room for 2 PEs'
    placed '-np 2 --bind-to l1cache' '0-7 8-15' 'shows no l1cache'
    placed '-np 1 --cpus-per-proc 2 --bind-to none' '-' 'leaves the PEs unbound'
    placed '-np 1 --cpus-per-proc 2 --bind-to socket' '0-3' 'package has no effect'
    placed '-np 1 --map-by seq' '0-15' "'seq' has no effect"
    placed '-np 1 --map-by slot:nolocal' '0-15' "'nolocal' has no effect"
    placed '-np 1 --map-by dist:device=mlx5_0' '0-15' "'dist' has no effect"
    placed '-np 1 --map-by moon' '0-15' "'moon' has no effect"
    placed '-np 1 --map-by ppr::node' '0-15' "'ppr' has no effect"
    placed '-np 1 --map-by ppr:2' '0-15' "'ppr' has no effect"
    placed '-np 1 --map-by slot:PE=' '0-15' "'PE=' has no effect"
    placed '-np 1 --rank-by age' '0-15' 'give slot, node, fill or span'
    placed '-np 2 -H localhost --map-by :nooversubscribe' '0-7 8-15' 'do not fit in 1 slots'
    placed '-np 1 --prtemca a b' '0-15' 'prtemca a has no effect'
    placed '-np 1 --mca spml ucx' '0-15' 'mca spml has no effect'
    placed '-np 1 true : -np 1 --bind-to core' '0-1 8-9' 'holds for the whole job'
}
check "what cannot be honoured gets a warning" not_honoured

crowded() {
    export HWLOC_SYNTHETIC='package:2 core:2 pu:1'
    placed '-np 5 --map-by socket' '- - - - -' 'too few cores'
    placed '-np 5 --map-by core' '- - - - -' 'too few cores'
    placed '-np 4 --map-by ppr:4:socket' '0 1 2 3' 'too few cores'
    stand_in
    run --host localhost:4,b:4 --map-by socket ./program
    expect_given '[--bind-to][package:overload-allowed]'
    local options
    for options in '-np 10 --map-by core' '--map-by ppr:3:socket' '-N 2 --cpus-per-proc 3' \
        '--map-by slot:PE=5'; do
        run --host localhost:4,b:4 $options ./program
        expect_given '[--bind-to][none]'
        expect_warning 'too few cores'
    done
}
check "--map-by alone pins no crowd, and too few cores stop no job" crowded

bad_policies() {
    simulate
    refused 2 "'moon' is not known" --bind-to moon true
    refused 2 "'2' is not a modifier" --bind-to socket:2 true
    refused 2 'not a number of CPUs' --cpus-per-proc 0 true
    refused 2 'do not fit on 16 hwthreads' -np 17 --bind-to hwthread true
}
check "a bad policy is refused" bad_policies

reports() {
    simulate
    run -np 2 --cpus-per-proc 3 --report-bindings true
    expect_err '^\[.+:[0-9]+\] Rank 1 bound to package\[0\]\[core:L3\] package\[1\]\[core:L4-5\] '
    run -np 1 --bind-to hwthread -report-bindings true
    expect_one_error_line 'Rank 0 bound to package\[0\]\[hwt:L0\] \(CPUs 0\)$'
    run -np 1 --bind-to none --report-bindings true
    expect_one_error_line 'Rank 0 is not bound'
}
check "--report-bindings names each PE's cores" reports

really_bound() {
    local options
    for options in '--bind-to hwthread' '--bind-to socket' '--map-by numa' '--cpus-per-proc 1'; do
        run -l $options --report-bindings "${allowed_cpus[@]}"
        expect_status 0
        [[ $(sed 's/.*Rank \([0-9]*\) .*(CPUs \(.*\))/[\1] \2/' captured.err | sort) == \
            "$(sort <<<"$OUT")" ]] || fail "$options: the kernel disagrees with the report"
    done
}
check "PEs run where the report says" really_bound

# translated OPTIONS WORDS [WARNING]
translated() {
    run --host a:4,b:4 $1 ./program
    expect_given "$(printf '[%s]' $2)"
    if (($# > 2)); then expect_warning "$3"; else [[ -z $ERR ]]; fi
}

for_prterun() {
    local more=:oversubscribe shared=:overload-allowed
    stand_in
    translated '--bind-to socket' "--map-by package --bind-to package$shared"
    translated '--bind-to hwthread' '--map-by core:hwtcpus --bind-to hwthread'
    translated '--map-by ppr:2:Socket' "ppr:2:package$more --bind-to package$shared"
    translated '--map-by core --bind-to numa' "--map-by slot --bind-to numa$shared"
    translated '--map-by core:pe=2,span' "--map-by slot:PE=2:span$more --bind-to core"
    translated '-N 2 --cpus-per-proc 3' "--map-by ppr:2:node:PE=3$more --bind-to core"
    translated '-N 2 --map-by numa' "numa --bind-to numa$shared --host a:2,b:2"
    translated '-np 11 --map-by numa:oversubscribe' "numa --bind-to numa$shared --host a:6,b:5"
    translated '--cpus-per-proc 4' '-np 2'
    translated '--map-by pe-list=0,2:ordered' "--map-by pe-list=0,2:ordered$more"
    translated '--map-by node:nooversubscribe --rank-by core' 'node:nooversubscribe --rank-by slot'
    translated '--map-by socket --rank-by core' 'package --rank-by fill'
    translated '--rank-by span' '--rank-by node'
    translated '-N 2 --map-by slot:span' "ppr:2:node$more"
    translated '--display-map --report-bindings' '--display map,bind'
    translated '--bind-to auto' '--bind-to none' 'unbound across hosts'
    translated '-N 2 --map-by ppr:1:numa' "ppr:2:node$more --bind-to none" 'no effect beside -N'
    translated '-np 3 --map-by ppr:2:numa' ppr:2:numa$more 'multiple of 2'
    refused 2 'need more than these 2 hosts' --host a,b -N 2 -np 5 ./program
}
check "prterun is given each policy in a form that it takes" for_prterun

# in_allocation SLOTS
in_allocation() {
    run -np "$1" --oversubscribe --map-by socket ./program
    expect_given '[--map-by][package][--bind-to][package:overload-allowed]'
    run -np $(($1 + 1)) --map-by socket ./program
    expect_given '[--map-by][slot:oversubscribe][--bind-to][none]'
    expect_warning 'more PEs than slots'
    run -np "$1" ./program : -np 1 ./program
    expect_given '[--map-by][slot:oversubscribe]'
}

allocated_slots() {
    stand_in
    SLURM_NNODES=4 SLURM_TASKS_PER_NODE='4(x3),2' in_allocation 14
    printf 'a\na\nb\n' >nodes
    PBS_NODEFILE=nodes in_allocation 3
    printf 'a 4 all.q@a UNDEFINED\nb 2 all.q@b UNDEFINED\n' >nodes
    PE_HOSTFILE=nodes in_allocation 6
    run --host localhost:4,b:4 -np 6 --map-by socket:nolocal ./program
    expect_given '[--map-by][slot:nolocal:oversubscribe]'
}
check "an allocation's slots may be exceeded under any policy" allocated_slots
