# How available is a front end, given the store behind it?
#
#   mendsim sweep scenarios/front-and-store.yaml
#
# No more than the store is. Its check tests the store, so each outage of the store also has sound
# VMs restarted, and a high `max_unavailable` makes the outage longer. More VMs do not help.
name: front end
runs: 1000

group:
  size: 6
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 1
  max_expansion: 1
  healing: restart-first
  health_check: {}
  balancer: {}

timings:
  boot: {lognormal: {median: 90s, sigma: 0.4}}

events:
  # With `kind: http_errors, error_rate: 100%` the check would pass, and only requests would fail.
  - {name: store, kind: hang, while_down: quorum-catch-up.yaml}
  # The store loses these zones too. The rates are guesses.
  - {name: lost zones, kind: zone_outage, zone: each, mean_interval: 365d, lasts: 4h}
  - {kind: crash, mtbf: 240d}

slo:
  min_serving: 4
  target: 99.72%

sweep:
  max_unavailable: [0, 1, 6]
  size: [6, 9]
