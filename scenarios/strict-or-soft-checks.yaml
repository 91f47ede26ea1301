# Should the group's health check be as strict as the balancer's?
#
#   mendsim sweep scenarios/strict-or-soft-checks.yaml
#
# No. In a spike every VM answers slowly. A strict check takes that for failure and restarts VMs,
# which overloads the rest after the spike has passed: with `max_unavailable` at 3, the group is
# down more than twice as long. A soft check restarts only VMs that have really hung, so its limit
# does no harm, and the balancer's strict check keeps traffic off them meanwhile.
name: strict or soft checks
duration: 1d
runs: 1000

group:
  size: 6
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 3
  healing: restart-first
  health_check: {interval: 2s, timeout: 1s}
  # With under 70% of the VMs healthy, the balancer sends traffic to all of them.
  balancer: {kind: application, panic_threshold: 70}

# Requests a second: 70% of what the group can take. These servers shed what they cannot answer;
# retry-storm.yaml has servers that queue it.
load: {demand: 420, vm_capacity: 100, overload_latency: 5s}

events:
  # Twice a day, demand is just over capacity for five minutes.
  - {kind: spike, mean_interval: 12h, factor: 1.5, lasts: 5m}
  - {kind: hang, mtbf: 7d}

slo:
  min_serving: 4
  target: 98%
  max_lost_traffic: 0.5%

sweep:
  health_check:
    - {interval: 2s, timeout: 1s}          # the service's defaults
    - {interval: 31s, timeout: 30s}        # its advice for a group behind a balancer
  max_unavailable: 1..3
