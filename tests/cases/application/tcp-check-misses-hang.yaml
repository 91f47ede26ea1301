# Behind a TCP check, a hung application is never healed.
duration: 6h
group: {size: 1, max_unavailable: 1, healing: restart-first, health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3, sees: port}}
events: [{kind: hang, at: 10m, vms: [0]}]
slo: {min_serving: 1}
