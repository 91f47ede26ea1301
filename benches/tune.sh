#!/usr/bin/env bash
# Tunes real groups with no flags, and tries each recommendation on another seed.
#
#   benches/tune.sh target/release/mendsim groups.tsv [ADVISER]
#
# Each line of the list has the path of a definition and, after a tab, its group if it has several.
# ADVISER is another build of mendsim, whose advice is then judged by the first in the same way.
set -euo pipefail
mendsim=$(realpath "$1")
adviser=$(realpath "${3:-$1}")
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
TIMEFORMAT=%U

printf 'group\tmisses_before\tmisses_after\tadded_vms\tserious\ttune_s\ttimes_run\tchanged\n'
while IFS=$'\t' read -r path group; do
    input=("$path" ${group:+--group "$group"})
    tune=$({ time "$adviser" tune "${input[@]}" --out "$out/tune" &>/dev/null; } 2>&1)
    run=$({ time "$mendsim" run "${input[@]}" --seed 99 --out "$out/before" &>/dev/null; } 2>&1)
    mapfile -t advice < <(jq -rs '
        (.[0].ladder[].changes[] | "--set=\(.key)=\(.after)"),
        "--set=slo.min_serving=\(.[1].slo.min_serving)"
    ' "$out/tune/summary.json" "$out/before/summary.json")
    "$mendsim" run "${input[@]}" "${advice[@]}" --seed 99 --no-charts --out "$out/after" &>/dev/null
    "$mendsim" lint "${input[@]}" "${advice[@]}" --format json >"$out/lint.json" 2>/dev/null || true
    jq -rs --argjson tune "$tune" --argjson run "$run" '
        . as [$tuning, $before, $after, $lint]
        | [$tuning.name, $before.missed_slo.share, $after.missed_slo.share,
           $after.size - $before.size, $lint.serious, $tune, ($tune / $run | round),
           ([$tuning.ladder[].changes[].key] | join(" "))] | @tsv
    ' "$out"/{tune,before,after}/summary.json "$out/lint.json"
    rm -rf "${out:?}"/*
done <"$2"
