# VMs that wait for a slow dependency use less CPU, so the group shrinks. Then demand doubles, and
# the many new VMs come slowly.
duration: 4h
group:
  auto_scale: {initial_size: 60, min_zone_size: 2, max_size: 300, cpu_utilization_rule: {utilization_target: 60}}
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 10
  max_expansion: 10
  healing: restart-first
  health_check: {interval: 10s, timeout: 5s}
  balancer: {kind: application, panic_threshold: 50}
timings: {parallel_starts: 5}
application: {slow_cpu: 40%}
# Overloaded VMs pass their checks. Otherwise no new one would ever be admitted.
load: {vm_capacity: 100, demand: 3500, overload_latency: 900ms}
events: [{kind: slow, at: 30m, vms: all, latency: 6s, lasts: 1h, cured_by: nothing}, {kind: spike, at: 35m, factor: 2, lasts: 3h}]
