# No VM can start for 35 minutes.
duration: 2h
group: {size: 1, max_unavailable: 1, healing: restart-first, health_check: {}}
events: [{kind: no_capacity, at: 9m, lasts: 35m, affects: all}, {kind: update, at: 10m, action: recreate}, {kind: crash, at: 15m, vms: all}]
slo: {min_serving: 1}
