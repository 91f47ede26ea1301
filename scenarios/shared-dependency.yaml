# What does healing do when a short database outage fails every VM's check at once?
#
#   mendsim sweep scenarios/shared-dependency.yaml
#
# It restarts VMs that have nothing wrong with them. With `max_unavailable` within the three VMs
# that the SLO can spare, the outage ends seconds after the database is back. At 10, one minute without the database
# becomes an outage of nearly four. With `max_expansion` alone no VM is touched, and
# the new ones are cancelled.
name: shared dependency
duration: 30m                # one run is one blip
runs: 1000

group:
  size: 10
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 10
  healing: restart-first
  health_check: {}
  balancer: {}

timings:
  boot: {lognormal: {median: 90s, sigma: 0.4}}

events:
  # No restart helps, and new VMs fail in the same way.
  - {kind: hang, at: 5m, vms: all, cured_by: nothing, lasts: 60s}

slo:
  min_serving: 7
  target: 95%

sweep:
  max_unavailable: [0, 1, 3, 5, 10]
  max_expansion: [0, 3]
