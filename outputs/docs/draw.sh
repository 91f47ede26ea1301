#!/usr/bin/env bash
# Draws the manual's charts again, with the `mendsim` on the PATH.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

mendsim sweep scenarios/bursty-web.yaml --out "$out/sweep" \
    --vary max_unavailable=0..4 --vary max_expansion=0..3 --vary max_creating=0,2 --vary max_deleting=0,2
mendsim run scenarios/bursty-web.yaml --out "$out/run"
mendsim sweep scenarios/strict-or-soft-checks.yaml --out "$out/checks"
mendsim tune examples/terraform --out "$out/tune"
cp "$out"/{sweep/trade-off,run/downtime,run/incident,tune/causes}.svg outputs/docs/
cp "$out/sweep/heat-map-max_unavailable-max_expansion.svg" outputs/docs/heat-map.svg
cp "$out/checks/lost-traffic-health_check.svg" outputs/docs/lost-traffic.svg
