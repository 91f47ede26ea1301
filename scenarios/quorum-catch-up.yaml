# How long must a rollout wait for a member to catch up, so that the quorum holds?
#
#   mendsim sweep scenarios/quorum-catch-up.yaml
#
# Long enough for a slow boot and a slow catch-up, and no longer. A member passes its check while it
# catches up, so with a short `startup_duration` every release stops a second one. A long one keeps
# each member out for longer, and a fault of another then breaks the quorum.
name: quorum catch-up
runs: 1000

group:
  size: 3
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  stateful: true
  max_unavailable: 1
  startup_duration: 1m
  healing: restart-first
  health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3}
  max_checking_health_duration: 10m

application:
  warmup: {lognormal: {median: 3m, sigma: 0.3}}
  cold_capacity: 0           # it does not count for the quorum until it has caught up

# The rates are guesses. Put in your own.
events:
  - {kind: update, name: release, schedule: "0 14 * * MON-FRI"}
  - {kind: crash, mtbf: 60d}
  - {kind: hang, mtbf: 10d}

slo:
  min_serving: majority
  target: 99.97%

sweep:
  startup_duration: [1m, 3m, 5m, 7m, 15m, 30m, 1h]
