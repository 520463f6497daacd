#!/usr/bin/env bash
# Runs the five workloads briefly, showing each command.
# usage, from the top of the tree: scripts/tour.sh BINARY
set -uo pipefail

binary=${1:?usage: $0 BINARY}
status=0

show() {
    printf '\n$ %s\n' "$binary $*"
    "$binary" "$@" || status=1
}

say_if_simulated() {
    "$binary" --version | grep -q simulat || return 0
    printf '\n%s\n%s\n' "No NVIDIA driver or GPU was found, so this is the simulator, on the CPU." \
        "Its answers are computed and checked; its timings are not measurements."
}

say_if_simulated
show vecsub
show matadd-managed
show gaussian -f data/small.txt
show matmul-stress --device 0 --duration 3s
show scrub --device 0 --size 25%
say_if_simulated
exit "$status"
