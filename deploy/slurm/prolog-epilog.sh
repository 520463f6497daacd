#!/bin/bash
# Slurm's Prolog and Epilog: checks a job's GPUs before it starts and scrubs them when it has
# ended. A GPU that is bad, or was not checked or wiped, drains the node, with gpubench's verdict
# as the reason. In slurm.conf:
#
#   Prolog=/etc/slurm/prolog-epilog.sh
#   Epilog=/etc/slurm/prolog-epilog.sh
#   PrologFlags=Alloc
#   SchedulerParameters=nohold_on_prolog_fail
set -u

# A file named gpubench.conf beside this script may set any of these.
PATH=/usr/local/bin:/usr/bin:/bin
GPUBENCH=gpubench
PROLOG_COMMAND=(check --timeout 45s)
EPILOG_COMMAND=(scrub --timeout 45s)
DRAIN_ON=(1 3 4) # gpubench's exit statuses: a bad GPU, a test that could not run or did not finish
REPORTS=/var/log/gpubench
KEEP_REPORTS=1000 # this node's newest; 0 keeps all
BOOT_GRACE=600    # seconds after boot in which the NVLink fabric may still be coming up
GPU_ORDER=()      # (pci), or the N of /dev/nvidiaN for each of Slurm's GPUs in turn
DRIVER_GPUS=/proc/driver/nvidia/gpus
# shellcheck source=/dev/null
[[ ! -e ${0%/*}/gpubench.conf ]] || source "${0%/*}/gpubench.conf"

# Left alone: a job with no GPU, and one that shares its GPU with others through MPS.
[[ ${SLURM_JOB_GPUS:-} && -z ${CUDA_MPS_ACTIVE_THREAD_PERCENTAGE:-} ]] || exit 0

stage=${SLURM_SCRIPT_CONTEXT%_slurmd}
IFS=, read -r -a numbers <<< "$SLURM_JOB_GPUS"

log() { logger --tag gpubench -- "job $SLURM_JOB_ID, $*"; }

# usage: complain STATUS TEXT. It returns only if that status drains nothing.
complain() {
    # Other tools paste a node's reason into their own shell commands.
    local reason="gpubench $stage: ${2//$'\n'/; }"
    reason=${reason//[\'\"\`\$\\]/}
    log "exit $1: $reason"
    [[ " ${DRAIN_ON[*]} " == *" $1 "* ]] || return 0
    # A failing script drains the node by itself, but with the reason "Prolog error".
    # A node that is draining already keeps its first reason.
    if [[ $(sinfo --noheader --nodes "$SLURMD_NODENAME" --format %T) != drain* ]]; then
        scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="${reason:0:500}"
    fi
    exit 1
}

touch_nothing() {
    complain 3 "no GPU was touched: $1"
    exit 0
}

# Fills by_bus and by_minor with UUIDs. The driver's list keeps a GPU that has stopped answering,
# while CUDA gives its number to the next one.
list_gpus() {
    local key value uuid
    by_bus=() by_minor=()
    while IFS=: read -r key value; do
        value=${value//[[:space:]]/}
        case $key in
            'GPU UUID') uuid=$value ;;
            'Device Minor') by_bus+=("$uuid") by_minor[value]=$uuid ;;
        esac
    done < <(LC_ALL=C && timeout --kill-after 1 20 cat "$DRIVER_GPUS"/*/information)
}

# Gres is like gpu:h100:8(S:0-1),nic:2.
gres_gpus() {
    sinfo --noheader --Node --nodes "$SLURMD_NODENAME" --format %G | head -n 1 |
        grep -oP '\bgpu(:[^:,(]+)*:\K\d+(?=[(,]|$)' | awk '{ count += $1 } END { print count }'
}

# Sets `devices` to the job's UUIDs. Slurm counts GPUs in PCI order where it detects them itself,
# and otherwise in the order of their device files. On many machines the two differ.
find_job_gpus() {
    local by_bus by_minor known number minor by_pci=() by_file=() gres_conf=${SLURM_CONF:-$0}
    list_gpus
    # The driver learns some cards' UUIDs only when they are first opened.
    [[ ${by_bus[*]} != *\?* ]] || { "$GPUBENCH" info &> /dev/null; list_gpus; }
    gres_conf=${gres_conf%/*}/gres.conf
    if ((${#GPU_ORDER[@]} == 0)) && grep -qsiE '^\s*AutoDetect=(nvml|nvidia)' "$gres_conf" &&
        ! grep -qiE '^[^#]*AutoDetect=off' "$gres_conf"; then
        GPU_ORDER=(pci)
    fi
    if [[ ${GPU_ORDER[0]:-pci} == pci ]]; then # a GPU more or less would shift the others
        known=$(gres_gpus)
        ((${#by_bus[@]} >= ${known:-0})) ||
            touch_nothing "gpu-missing: the driver lists ${#by_bus[@]} of the node's $known GPUs"
        ((${#by_bus[@]} == ${known:-${#by_bus[@]}})) ||
            touch_nothing "Slurm has $known of ${#by_bus[@]} GPUs: list them in GPU_ORDER in gpubench.conf"
    fi
    for number in "${numbers[@]}"; do
        minor=$number
        [[ ${GPU_ORDER[0]:-pci} == pci ]] || minor=${GPU_ORDER[number]:-}
        [[ $minor =~ ^[0-9]+$ ]] || touch_nothing "GPU_ORDER in gpubench.conf lacks GPU $number"
        by_pci+=("${by_bus[number]:-missing}")
        by_file+=("${by_minor[minor]:-missing}")
    done
    case ${GPU_ORDER[0]:-} in
        pci) devices=${by_pci[*]} ;;
        ?*) devices=${by_file[*]} ;;
        *) devices=${by_pci[*]}
            [[ $(printf '%s\n' "${by_pci[@]}" | sort) == "$(printf '%s\n' "${by_file[@]}" | sort)" ]] ||
                touch_nothing "PCI order is not that of /dev/nvidiaN: set GPU_ORDER in gpubench.conf" ;;
    esac
    devices=${devices// /,}
    [[ $devices != *missing* ]] || touch_nothing "gpu-missing: the job's GPUs are $devices"
}

wait_for_fabric() {
    local uptime
    while read -r uptime _ < /proc/uptime && ((${uptime%.*} < BOOT_GRACE)) &&
        [[ $("$GPUBENCH" health --timeout 30s --quiet 2>&1) =~ (fabric|nvlink)-down|fabric-starting ]]; do
        sleep 5
    done
}

# The report is saved apart first, so that a full disk is never taken for a bad GPU.
keep_report() {
    [[ -s $scratch/report.json ]] && install -D -m 644 "$scratch/report.json" "$REPORTS/$1.json" &&
        ((KEEP_REPORTS > 0)) || return 0
    find -H "$REPORTS" -maxdepth 1 -regextype egrep \
        -regex ".*/${SLURMD_NODENAME//./\\.}-[0-9]+-(prolog|epilog)(-[0-9]+)?\\.json" -printf '%T@ %p\0' |
        sort -z -rn | tail -z -n "+$((KEEP_REPORTS + 1))" | cut -z -d ' ' -f 2- | xargs -0 rm -f --
}

# usage: test_gpus REPORT_NAME COUNT, on the GPUs of CUDA_VISIBLE_DEVICES
test_gpus() {
    local verdicts status arguments=("${PROLOG_COMMAND[@]}")
    [[ $stage == prolog ]] || arguments=("${EPILOG_COMMAND[@]}")
    [[ $stage != prolog ]] || wait_for_fabric
    [[ -z $scratch ]] || { rm -f "$scratch/report.json" && arguments+=(--output "$scratch/report.json"); }
    verdicts=$("$GPUBENCH" "${arguments[@]}" --expect-gpus "$2" --quiet 2>&1)
    status=$?
    keep_report "$1"

    grep ': PASS.*warning\|^PASS.*warning' <<< "$verdicts" |
        while read -r warning; do log "$stage: $warning"; done
    ((status != 0)) || return 0
    verdicts=$(grep -v ': PASS' <<< "$verdicts")
    # A status above 4 is the shell's: the binary is missing, cannot start, or was killed. After
    # a mistake in the options, status 2, the card is likewise neither checked nor wiped.
    if ((status > 4 || status == 2)); then
        verdicts="could not run (exit $status): $verdicts"
        status=3
    fi
    [[ $verdicts =~ (GPU|MIG)-[0-9a-f]{8} ]] || verdicts+=" (the job had GPUs $CUDA_VISIBLE_DEVICES)"
    complain "$status" "$verdicts"
}

scratch=$(mktemp --directory --tmpdir=/dev/shm gpubench.XXXXXX) && trap 'rm -r "$scratch"' EXIT

# Slurm gives UUIDs for MIG slices, and in some versions for all GPUs. Where the driver has no
# list it is not loaded, and gpubench says so.
devices=${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}
[[ $devices == *-* || ! -d $DRIVER_GPUS ]] || find_job_gpus
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=$devices

name=$SLURMD_NODENAME-$SLURM_JOB_ID-$stage
if [[ $devices == *MIG-* ]]; then # CUDA shows a process only one slice
    slice=0
    for CUDA_VISIBLE_DEVICES in ${devices//,/ }; do
        ((++slice == 1)) && suffix= || suffix=-$slice
        test_gpus "$name$suffix" 1
    done
else
    test_gpus "$name" "${#numbers[@]}"
fi
