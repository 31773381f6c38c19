#!/usr/bin/env bash
# Starts (or, with `stop`, ends) a Slurm cluster of two nodes on this machine's loopback, with two
# make-believe GPUs on each. For a throwaway Debian machine, as root.
set -euo pipefail

CONFIG=/etc/slurm/slurm.conf  # Snakemake's plugin drops SLURM_CONF, so it must be the default
STATE=/var/spool/snakemt-slurm
MARK="# Written by snakemt's tests/local_slurm.sh"

if [[ $EUID != 0 ]]; then
    echo "Error: this installs and starts Slurm, so it must run as root." >&2
    exit 1
fi
if [[ -n ${SLURM_CONF:-} || (-e $CONFIG && $(head -n 1 $CONFIG) != "$MARK") ]] ||
    { [[ ! -e $CONFIG ]] && timeout 10 scontrol ping &>/dev/null; }; then
    echo "Error: this machine has a Slurm of its own, which is left as it is. Use another." >&2
    exit 1
fi

for file in "$STATE"/*.pid; do
    if [[ -e $file ]] && kill "$(<"$file")" 2>/dev/null; then
        for _ in {1..100}; do [[ -e $file ]] && sleep 0.1; done
    fi
done
rm -rf $STATE
if [[ ${1:-} == stop ]]; then
    rm -f $CONFIG /etc/slurm/gres.conf /dev/snakemt-gpu?
    exit
fi

if ! command -v slurmctld >/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        slurmctld slurmd slurm-client munge
fi
mkdir -p $STATE/{state,one,two} /run/munge
chown munge: /run/munge
munge -n &>/dev/null || runuser -u munge -- munged --force

for number in 0 1 2 3; do
    [[ -e /dev/snakemt-gpu$number ]] || mknod /dev/snakemt-gpu$number c 1 3
done
cat >/etc/slurm/gres.conf <<END
NodeName=one Name=gpu Type=toy File=/dev/snakemt-gpu[0-1]
NodeName=two Name=gpu Type=toy File=/dev/snakemt-gpu[2-3]
END
NODE="NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000 Gres=gpu:toy:2"
cat >$CONFIG <<END
$MARK
ClusterName=snakemt
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
StateSaveLocation=$STATE/state
SlurmdSpoolDir=$STATE/%n
SlurmctldPidFile=$STATE/controller.pid
SlurmdPidFile=$STATE/%n.pid
SlurmctldLogFile=$STATE/controller.log
SlurmdLogFile=$STATE/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
ReturnToService=2
MinJobAge=3600
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=one Port=6821 $NODE
NodeName=two Port=6822 $NODE
PartitionName=cpus Nodes=ALL Default=YES
PartitionName=gpus Nodes=ALL
PartitionName=urgent Nodes=ALL PriorityTier=2
END

slurmctld
slurmd -N one
slurmd -N two
for _ in {1..60}; do
    [[ $(sinfo --noheader --partition cpus --states idle --format %D) == 2 ]] && exec sinfo
    sleep 0.5
done
echo "Error: the nodes did not come up; see the logs in $STATE." >&2
exit 1
