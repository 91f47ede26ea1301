#!/usr/bin/env bash
# What `while_down` and `load.broker` cost, in seconds of CPU on one thread.
#
# Usage: benches/service.sh PROGRAM [RUNS]
set -euo pipefail

program=$(realpath "$1")
runs=${2:-2000}
scenarios=$(realpath "$(dirname "$0")/../scenarios")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# The least of three tries.
measure() {
    local label=$1 TIMEFORMAT=%U
    shift
    for _ in 1 2 3; do
        rm -rf out
        { time "$program" "$@" --runs "$runs" --threads 1 --no-charts --out out >log 2>&1; } 2>&1
    done | sort -n | sed -n "1s/^/$label: /p"
}

# The store is busy and seldom down, so that the cost is that of finding its outages.
cat >store.yaml <<END
group: {size: 100, max_unavailable: 3, health_check: {}}
events: [{kind: hang, mtbf: 2d}, {kind: hang, mean_interval: 60d, share: 50%, lasts: 5m}]
END
web=("$scenarios/bursty-web.yaml" --vary max_unavailable=1..4 --vary max_expansion=0..3)
measure "sweep alone" sweep "${web[@]}"
measure "run of the store" run store.yaml
measure "sweep with while_down" sweep "${web[@]}" \
    --set "events.4={kind: http_errors, error_rate: 100%, while_down: $PWD/store.yaml}"

workers=$scenarios/queue-workers.yaml
measure "queues" run "$workers" --set load.broker=null --set load.client_timeout=11m
measure "broker" run "$workers"
