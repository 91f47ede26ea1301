# How large must a group be to keep eight VMs serving while a zone is lost?
#
#   mendsim sweep scenarios/lost-zone.yaml
#
# 14, in three zones. A group of fixed size does not create a lost zone's VMs elsewhere, so
# `max_expansion` is no help. 12 leaves exactly eight, and then any hang is an outage. 13 is no
# better, since its extra VM is in the zone that is lost.
name: lost zone
duration: 3h                 # one run is one outage
runs: 1000

group:
  size: 9
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 1
  max_expansion: 3
  healing: restart-first
  health_check: {}
  balancer: {}

events:
  - {kind: zone_outage, at: 10m, zone: ru-central1-a, lasts: 2h}
  - {kind: hang, mtbf: 1d}   # a guess at a bad day

slo:
  min_serving: 8
  target: 99%

sweep:
  size: 9..15
  max_expansion: [0, 3]
