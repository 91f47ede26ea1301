# When every VM must start again, does a limit on starts bring the service back sooner?
#
#   mendsim sweep scenarios/mass-start.yaml
#
# Yes, if the starts share their speed. With no limit all the VMs come back late, together. With
# `max_creating` near `parallel_starts`, the half that the SLO needs comes back first. A lower
# limit leaves speed unused.
name: mass start
duration: 1h                 # one run is one power cut
runs: 1000

group:
  size: 40
  max_unavailable: 4
  max_creating: 40
  healing: restart-first
  health_check: {interval: 10s, timeout: 5s}

timings:
  start: {lognormal: {median: 1m, sigma: 0.2}}
  parallel_starts: 5         # a guess, such as for VMs that read from one slow store

events:
  - {kind: crash, name: power cut, at: 1m, vms: all}

slo:
  min_serving: 20
  target: 89%

sweep:
  max_creating: [1, 2, 5, 15, 40]
