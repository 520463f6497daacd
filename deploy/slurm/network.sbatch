#!/bin/bash
# Tests the paths between the job's nodes, and names the node, GPU or NIC to blame. Submit it with
# the NCCL_* settings and the Python environment of your training jobs:
#
#   sbatch --nodes=64 --gpus-per-node=8 network.sbatch [OPTIONS OF gpubench network]
#
# GPUBENCH names the binary. The report is written on the first node, in the current folder.
#SBATCH --job-name=gpubench-network
#SBATCH --output=gpubench-network-%j.log
#SBATCH --exclusive
#SBATCH --ntasks-per-node=1
#SBATCH --time=15
set -u

# Anyone on the cluster can see a job's id, which is the token by default.
GPUBENCH_TOKEN=$(head --bytes=24 /dev/urandom | base64) || exit 3
export GPUBENCH_TOKEN

# One node that dies must not end the test on the others.
exec srun --kill-on-bad-exit=0 --wait=0 "${GPUBENCH:-gpubench}" network \
    --output "gpubench-network-$SLURM_JOB_ID.json" --output "gpubench-network-$SLURM_JOB_ID.html" \
    ${SLURM_GPUS_PER_NODE:+--expect-gpus "${SLURM_GPUS_PER_NODE##*:}"} "$@"
