#!/usr/bin/env bash
# slurm.sh COMMAND...: runs COMMAND beside a one-node Slurm, whose files go in the current folder.
# Slurm listens on every interface and here has no authentication, so it gets a network of its own
# with only loopback in it. The daemons end with their process namespace. Needs root.
set -eu

if [[ ${1:-} != --inside ]]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" --inside "$@"
fi
shift

hostname localhost
ip link set lo up
# Slurm resolves names only if the host has some address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

folder=$(mktemp -d "$PWD/slurm.XXXXXX")
# The path of a socket must be short.
mount --bind "$folder" /run
export SLURM_CONF=/run/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
StateSaveLocation=/run
SlurmdSpoolDir=/run
TmpFS=/run
SlurmctldLogFile=/run/slurmctld.log
SlurmdLogFile=/run/slurmd.log
SlurmdParameters=config_overrides
NodeName=localhost CPUs=8
PartitionName=test Nodes=localhost Default=YES
END
slurmctld
slurmd
until [[ $(sinfo --noheader --format=%t) == idle ]]; do sleep 0.1; done
"$@"
