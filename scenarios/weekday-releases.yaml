# How fast should releases roll out, if one in ten is bad and passes the checks?
#
#   mendsim sweep scenarios/weekday-releases.yaml
#
# Neither as slowly nor as fast as possible. A high `max_unavailable` ships a bad release to every
# VM before the rollback. A low one heals a burst of hangs one VM at a time.
name: weekday releases
duration: 28d
runs: 1000

group:
  size: 24
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 6
  healing: restart-first
  health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3}
  balancer: {kind: application, timeout: 3s}

load: {demand: 1400, vm_capacity: 100, overload_latency: 900ms}

# The rates are guesses. Put in your own.
events:
  - kind: update
    name: release
    schedule: "0 14 * * MON-FRI"
    bad: {chance: 10%, kind: http_errors, error_rate: 45%, rollback_after: 5m}
  - {kind: hang, name: burst of hangs, mean_interval: 14d, share: 70%}

slo:
  requests: 99.98%

sweep:
  max_unavailable: [1, 2, 3, 4, 6, 8]
