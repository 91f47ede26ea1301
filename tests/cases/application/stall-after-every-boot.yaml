# The application stalls after every boot, so the VM restarts again and again.
duration: 2h
guesses: fixed
group: {size: 1, max_unavailable: 1, healing: restart-first, health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3}}
timings: {boot: 40s}
events: [{kind: update, at: 5m}, {kind: slow, name: stall after boot, after_boot: 30s, latency: 8s, lasts: 1m}]
slo: {min_serving: 1}
