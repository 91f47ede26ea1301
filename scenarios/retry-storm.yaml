# Will the group come back by itself after a short overload, when clients retry?
#
#   mendsim sweep scenarios/retry-storm.yaml
#
# Not as it is. The spike lasts a minute, and then the group has 2.5 times the capacity that it
# needs. But requests that time out are sent three times, and the strict check restarts half of the
# VMs, so the rest stay overloaded for some 25 minutes. With a soft check, or with
# `max_unavailable` at 1, the balancer takes VMs out just long enough for their queues to drain, and
# the storm is over in about a minute.
# A short queue prevents it altogether: try `--set load.queue_limit=50`.
name: retry storm
duration: 2h
runs: 200

group:
  size: 6
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 3
  healing: restart-first
  health_check: {interval: 2s, timeout: 1s}
  balancer: {kind: application, unhealthy_threshold: 2, healthy_threshold: 2}

load:
  demand: 240                              # requests a second: 40% of what the group can take
  vm_capacity: 100
  client_timeout: 2s
  retries: 2

events:
  - {kind: spike, at: 10m, factor: 3, lasts: 1m}

slo:
  min_serving: 4
  target: 95%

sweep:
  health_check:
    - {interval: 2s, timeout: 1s}          # the service's defaults
    - {interval: 31s, timeout: 30s}        # its advice for a group behind a balancer
  max_unavailable: [1, 3]
