# How much of the group does a release that never starts take down, and does the fix get out?
#
#   mendsim sweep scenarios/bad-release.yaml
#
# It takes down `max_unavailable` VMs and then stalls; with `max_expansion` alone it takes down
# none. Without `max_checking_health_duration` the stuck VMs hold the limit for ever, so the fixed
# release never rolls out either. With it, every setting recovers.
name: bad release
duration: 2h
runs: 1000

group:
  size: 6
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 2
  healing: restart-first
  health_check: {}
  balancer: {}

events:
  # The new template's application never answers. The fix comes half an hour later.
  - {kind: update, at: 5m, broken: true}
  - {kind: update, at: 35m}

slo:
  min_serving: 5
  target: 99%

sweep:
  max_unavailable: [0, 1, 2, 6]
  max_expansion: [0, 1]
  max_checking_health_duration: [0s, 5m]   # 0s, the service's default, is no deadline
