#!/usr/bin/env bash
# Runs every built-in kernel at a small size under compute-sanitizer's memcheck and racecheck.
# usage: scripts/sanitize.sh BINARY
set -uo pipefail

binary=${1:?usage: $0 BINARY}
commands=(
    'scrub --size 3M'
    'memtest --size 1M'
    'coretest --variant fp64,memory,speed --instruction add.rn.f64'
    'vecsub --size 62009 --run 5'
    'matadd-managed --size 300x200 --repeats 3'
    'bandwidth --size 1M'
    'gaussian --matrix random --size 140 --precision fp32 --variant cluster'
    'gaussian --matrix random --size 140 --precision fp64 --variant cluster'
    'gaussian --matrix random --size 140 --precision all --variant blocked'
    'gaussian --matrix random --size 300 --precision fp64 --variant mixed'
    'gaussian --file data/springs.mtx --rhs data/springs-load.mtx'
    'gaussian --size 70 --variant fan'
    'matmul-stress --size 9,40,130,520 --duration 1ms --memory 16M --variant wgmma'
    'matmul-stress --size 9,40,130,520 --duration 1ms --memory 16M --variant mma'
    'matmul-stress --size 130 --duration 1ms --memory 4M --variant tiled'
    'matmul-stress --size 70 --duration 10ms --memory 16M --variant naive'
)

# gpubench's own exit status counts too: a wrong answer under the sanitizer is a finding.
sanitize() {
    local output
    if output=$(compute-sanitizer --tool "$1" --target-processes all --error-exitcode 9 \
        "${@:3}" 2>&1); then
        echo "clean after $SECONDS s: $1: $2"
    else
        printf 'NOT CLEAN: %s: %s\n%s\n' "$1" "$2" "$(head -n 40 <<< "$output")"
        return 1
    fi
}

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
runs=()
for tool in memcheck racecheck; do
    for command in "${commands[@]}"; do
        read -ra arguments <<< "$command"
        sanitize "$tool" "$command" "$binary" "${arguments[@]}" --device 0 --timeout 10m --quiet &
        runs+=($!)
    done
    # train-step's own layer is too large for the sanitizer.
    sanitize "$tool" 'a training step' "${binary%/*}/dump-steps" "$scratch" 1 264 136 1 256 300 &
    runs+=($!)
done
status=0
for run in "${runs[@]}"; do
    wait "$run" || status=1
done
exit "$status"
