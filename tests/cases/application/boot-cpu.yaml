# Booting burns CPU, so an idle group grows.
duration: 2h
guesses: fixed
group:
  auto_scale: {initial_size: 3, min_zone_size: 3, max_size: 10, measurement_duration: 1m, warmup_duration: 0s, cpu_utilization_rule: {utilization_target: 70}}
  max_unavailable: 1
  max_expansion: 1
  healing: restart-first
timings: {boot: 90s}
application: {cold_cpu: 100%}
load: {vm_capacity: 100, demand: 6}
events: [{kind: update, at: 10m}]
