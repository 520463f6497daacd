#!/bin/bash
# Slurm's HealthCheckProgram: reads every GPU's own records, also beside running jobs. A sick GPU
# drains the node, with gpubench's verdict as the reason. In slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/health-check.sh
#   HealthCheckInterval=60
set -u

# A file named gpubench.conf beside this script may set any of these.
PATH=/usr/local/bin:/usr/bin:/bin
GPUBENCH=gpubench
HEALTH_COMMAND=(health --timeout 30s) # Slurm kills this script after 60 s
HEALTH_DRAIN_ON=(1 3 4)               # 4: the driver stopped answering
HEALTH_METRICS=                       # a .prom file for node_exporter's textfile collector
EXPECT_GPUS=                          # by default, as many as the node's Gres names
BOOT_GRACE=600                        # seconds after boot in which the fabric may still be coming up
# shellcheck source=/dev/null
[[ ! -e ${0%/*}/gpubench.conf ]] || source "${0%/*}/gpubench.conf"

# Unlike a prolog, this script is not told where slurm.conf is.
[[ ${SLURM_CONF:-} || ! -e ${0%/*}/slurm.conf ]] || export SLURM_CONF=${0%/*}/slurm.conf
node=${SLURMD_NODENAME:-$(hostname --short)}
IFS='|' read -r state gres < <(sinfo --noheader --Node --nodes "$node" --format '%T|%G') ||
    logger --tag gpubench -- "sinfo did not describe $node, so the health check cannot drain it"

# Gres is like gpu:h100:8(S:0-1),nic:2. A type like 1g.10gb is a MIG slice: CUDA shows only one.
gres_gpus() {
    local entry count=0 slices=0
    while read -r -d , entry; do
        if [[ $entry =~ ^gpu:.*[0-9]g\.[0-9]+gb ]]; then
            slices=1
        elif [[ $entry =~ ^gpu(:[^:\(]+)*:([0-9]+)(\(|$) ]]; then
            count=$((count + BASH_REMATCH[2]))
        elif [[ $entry =~ ^gpu(:|\(|$) ]]; then
            count=$((count + 1))
        fi
    done <<< "$gres,"
    echo $((slices ? 1 : count))
}

# Where Slurm did not answer, the driver tells whether there is a GPU to check.
gpus=${EXPECT_GPUS:-$(gres_gpus)}
[[ $state || ! -d /proc/driver/nvidia || $gpus != 0 ]] || gpus=1
((gpus > 0)) || exit 0
arguments=("${HEALTH_COMMAND[@]}" --expect-gpus "$gpus" --quiet --format line)

# slurmd can start before the fabric manager has trained the NVLinks.
read -r uptime _ < /proc/uptime
booting=$((${uptime%.*} < BOOT_GRACE))
((!booting)) || arguments+=(--allow "fabric-down,nvlink-down")

# The metrics are saved apart, so that a full disk is never taken for a bad GPU.
if scratch=$(mktemp --directory --tmpdir=/dev/shm gpubench.XXXXXX); then
    trap 'rm -r "$scratch"' EXIT
    arguments+=(--output "$scratch/health.prom")
fi
verdict=$("$GPUBENCH" "${arguments[@]}" 2>&1)
status=$?
if [[ $HEALTH_METRICS && -s $scratch/health.prom ]]; then
    install -m 644 "$scratch/health.prom" "$HEALTH_METRICS.new" &&
        mv "$HEALTH_METRICS.new" "$HEALTH_METRICS"
fi
((status != 0)) || [[ $verdict == *warning* ]] || exit 0

# Any higher status is the shell's: the binary is missing, cannot start, or was killed.
if ((status > 4)); then
    verdict="could not run (exit $status): $verdict"
    status=3
fi

# Other tools paste a node's reason into their own shell commands.
reason="gpubench health: ${verdict//$'\n'/; }"
reason=${reason//[\'\"\`\$\\]/}
logger --tag gpubench -- "exit $status: $reason"
[[ $booting$status != 13 || $verdict != *[Ff]abric* ]] || exit 0 # CUDA waits for the fabric too

# Slurm ignores this script's status. A node that is out of service keeps its first reason.
if [[ " ${HEALTH_DRAIN_ON[*]} " == *" $status "* && $state != @(drain|down|fail)* ]]; then
    scontrol update NodeName="$node" State=DRAIN Reason="${reason:0:500}"
fi
