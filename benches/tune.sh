#!/usr/bin/env bash
# Tunes real groups with no flags, and tries each recommendation on another seed.
#
#   benches/tune.sh target/release/mendsim groups.tsv
#
# Each line of the list has the path of a definition and, after a tab, its group if it has several.
# The time of `tune` is given beside that of 1,000 runs of its recommendation.
set -euo pipefail
mendsim=$(realpath "$1")
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

milliseconds() { echo $(($(date +%s%N) / 1000000)); }

printf 'group\tmisses_before\tmisses_after\tadded_vms\tserious\ttune_ms\ttimes_run\tchanged\n'
while IFS=$'\t' read -r path group; do
    start=$(milliseconds)
    "$mendsim" tune "$path" ${group:+--group "$group"} --out "$out/tune" >/dev/null 2>&1
    tuned=$(milliseconds)
    "$mendsim" run "$out/tune/recommended.yaml" --seed 99 --out "$out/run" >/dev/null 2>&1
    ran=$(milliseconds)
    "$mendsim" lint "$out/tune/recommended.yaml" --format json >"$out/lint.json" 2>/dev/null || true
    jq -rs --argjson tune $((tuned - start)) --argjson run $((ran - tuned)) '
        . as [$tuning, $after, $lint] | ($tuning.finalists[] | select(.current)) as $before
        | [$tuning.name, $before.missed_slo.share, $after.missed_slo.share,
           $after.size - $before.size, $lint.serious, $tune, ($tune / $run | round),
           ([$tuning.ladder[].changes[].key] | join(" "))] | @tsv
    ' "$out/tune/summary.json" "$out/run/summary.json" "$out/lint.json"
done <"$2"
