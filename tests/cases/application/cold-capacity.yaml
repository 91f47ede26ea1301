# New VMs are slow for a minute or so, and the old ones all go at once.
duration: 1h
group: {size: 6, zones: [ru-central1-a, ru-central1-b, ru-central1-d], max_unavailable: 0, max_expansion: 6, healing: restart-first, health_check: {interval: 10s, timeout: 5s}, balancer: {kind: application}}
application: {warmup: 90s, cold_capacity: 40%}
load: {vm_capacity: 100, demand: 420}
events: [{kind: update, at: 10m, action: recreate}]
