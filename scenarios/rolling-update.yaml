# How many VMs can a release take out at once, if others may fail meanwhile?
#
#   mendsim sweep scenarios/rolling-update.yaml
#
# One fewer than the SLO can spare. A hung VM still counts as running, so with `max_unavailable` at
# the full headroom of four, one hang during the release is an outage: over half of the releases
# miss the SLO. At three, about a tenth do. At five, all do, even with extra VMs.
name: rolling update under faults
duration: 1h                 # one run is one release
runs: 1000

group:
  size: 24
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 4
  max_expansion: 0
  healing: restart-first
  health_check: {interval: 5s, timeout: 3s, unhealthy_threshold: 3, healthy_threshold: 2}
  balancer: {kind: network}

events:
  - {kind: update, at: 1m}
  # A guess at a bad day: caches are cold and connections move about.
  - {kind: hang, mtbf: 4h}

slo:
  min_serving: 20
  target: 99%

sweep:
  max_unavailable: 0..5
  max_expansion: [0, 2, 4]
