duration: 1h
group: {size: 3, max_unavailable: 1, healing: restart-first}
timings: {boot: 30s, start: 1s, stop: 5s, update: 1s}
events: [{kind: update, at: 5m}]
slo: {min_serving: 2}
