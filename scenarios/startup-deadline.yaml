# How long should max_checking_health_duration be?
#
#   mendsim sweep scenarios/startup-deadline.yaml
#
# A little longer than the slowest normal boot: five minutes here. At 80s no VM can make it, so the
# first restart loops for ever and blocks all other healing. At 135s most sound boots are cut short
# and tried again. An hour, or no deadline, leaves a stuck boot to hold the group down.
name: start-up deadline
duration: 7d
runs: 1000

group:
  size: 6
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 1
  healing: restart-first
  health_check: {}
  max_checking_health_duration: 80s

timings:
  # Nine boots in ten take two to four minutes. The tenth is stuck.
  boot: {samples: [2m, 130s, 140s, 150s, 150s, 160s, 170s, 3m, 4m, 6h]}

events:
  - {kind: hang, mtbf: 14d}  # a guess

slo:
  min_serving: 6
  target: 99.5%

sweep:
  max_checking_health_duration: [0s, 80s, 135s, 5m, 1h]   # 0s is no deadline
