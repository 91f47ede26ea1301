# Does it matter whether a VM that is being restarted also gets a replacement?
#
#   mendsim sweep scenarios/race-or-restart-first.yaml
#
# It does if VMs are slow to stop. An earlier edition of the service's guide races each restart
# against a new VM; today's restarts first, and creates a VM only for one that has to wait. With a
# quick stop the race saves about a fifth of the downtime. With a five-minute stop, as in one
# public log, the race hardly slows down, and restarting first is down over three times as long.
name: race or restart-first
duration: 30d
runs: 1000

group:
  size: 4
  zones: [ru-central1-a, ru-central1-b]
  max_unavailable: 1
  max_expansion: 1
  healing: restart-first
  health_check: {}
  balancer: {}

timings:
  stop: 15s

events:
  - {kind: hang, mtbf: 10d}  # a guess

slo:
  min_serving: 4             # no VM to spare, so downtime is the time to recover
  target: 99.9%

sweep:
  healing: [race, restart-first]
  timings.stop: [15s, 1m, 5m]
