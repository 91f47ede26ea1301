#!/usr/bin/env bash
# Usage: benches/build.sh REVISION [FOLDER]
#
# Builds the working tree and a git revision from nothing, and compares their build times and their
# speed on the reference scenario. Needs valgrind. FOLDER, which must be new, keeps the builds.
set -euo pipefail
revision=${1:?give a git revision to compare with}
if (($# > 1)); then
    mkdir "$2"
    work=$(realpath "$2")
else
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
fi
cd "$(dirname "$0")/.."

declare -A source=([before]=$work/source [after]=$PWD)
mkdir "$work/source"
git archive "$revision" | tar -xC "$work/source"
TIMEFORMAT='%R %U %S'

# Adds a line of wall, user and system seconds to the file $1.
timed() {
    { time "${@:2}" >/dev/null 2>&3; } 3>&2 2>>"$work/$1"
}

# A row of the table. $3 is an awk expression, of which each side keeps its lowest value.
row() {
    awk -v name="$1" "{ value = $3 }"'
        FNR == 1 { best[++side] = value }
        value < best[side] { best[side] = value }
        END { printf "| %s | %.0f | %.0f | %.2f |\n", name, best[1], best[2], best[2] / best[1] }
    ' "$work/before.$2" "$work/after.$2"
}

for side in after before; do
    at=(--quiet --locked --manifest-path "${source[$side]}/Cargo.toml")
    cargo fetch "${at[@]}"
    timed $side.test cargo test --no-run "${at[@]}" --target-dir "$work/$side"
    timed $side.release cargo build --release "${at[@]}" --target-dir "$work/$side"
done

reference=(run benches/peers/reference.yaml --threads 1 --no-charts --out "$work/results")
for side in before after; do
    valgrind --quiet --tool=callgrind --callgrind-out-file="$work/callgrind" \
        "$work/$side/release/mendsim" "${reference[@]}" --runs 200 >/dev/null 2>&1
    grep ^summary: "$work/callgrind" >"$work/$side.instructions"
done
for _ in {1..10}; do
    for side in before after; do
        timed $side.run "$work/$side/release/mendsim" "${reference[@]}" --runs 3000 2>/dev/null
    done
done

printf '| | %s | Working tree | Ratio |\n|---|---:|---:|---:|\n' "$revision"
row 'Release build, wall seconds' release '$1'
row 'Release build, CPU seconds' release '$2 + $3'
row 'Test build, wall seconds' test '$1'
row 'Test build, CPU seconds' test '$2 + $3'
row 'Reference scenario, 200 runs, millions of instructions' instructions '$2 / 1e6'
row 'Reference scenario, 3,000 runs, best of 10, ms' run '$1 * 1e3'
