# Which limits keep a web group within its SLO when many VMs hang at once?
#
#   mendsim sweep scenarios/bursty-web.yaml
#
# Single failures never take this group down, whatever its limits. Bursts do, and healing them one
# VM at a time misses the SLO in about half of all months. Raising either limit helps, until
# `max_unavailable` passes the three VMs that the SLO can spare: then every release is an outage.
name: bursty web group
duration: 30d
runs: 1000

group:
  size: 12
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 1
  max_expansion: 0
  healing: restart-first     # as in today's service
  health_check: {interval: 5s, timeout: 3s, unhealthy_threshold: 3, healthy_threshold: 2}
  balancer: {kind: network}
  price_per_hour: 3.14       # roubles, for 2 vCPU and 2 GB on Intel Ice Lake

events:
  # Each VM on its own. The rate of crashes is that of 400 physical servers; the rest are guesses.
  - {kind: crash, mtbf: 240d}
  - {kind: hang, mtbf: 30d}
  # A bad request or a cold cache hangs about half of the group, until each VM is restarted.
  - {kind: hang, mean_interval: 10d, share: 50%}
  # A weekly release.
  - {kind: update, every: 7d}

slo:
  min_serving: 9
  target: 99.95%

sweep:
  max_unavailable: 0..4
  max_expansion: 0..3
