# How many preemptible workers keep jobs from waiting over ten minutes, and what do they save?
#
#   mendsim sweep scenarios/queue-workers.yaml
#
# Nine, where seven ordinary VMs would do, and they cost about 60% less. The backlog absorbs each
# stop. What makes jobs late is a zone that has no room for hours.
name: queue workers
runs: 1000

group:
  size: 9
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  preemptible: true
  max_unavailable: 1
  healing: restart-first
  health_check: {interval: 10s, timeout: 5s, unhealthy_threshold: 3}
  max_checking_health_duration: 20m
  price_per_hour: 2.8        # example prices; put in your own
  preemptible_price_per_hour: 0.85

load:
  demand: 0.8                # jobs a second
  vm_capacity: 0.13          # jobs a second that one VM does
  latency: 1m                # the length of a job
  broker: {redelivery: 5m}   # the queue's visibility timeout

events:
  - {name: preemptions, kind: preempt, hazard: google-2019}
  # A guess: each zone has no room about 2% of the time, for some 10 minutes and at times hours.
  - name: capacity shortages
    kind: no_capacity
    zone: each
    mean_interval: 20h
    lasts: {lognormal: {median: 10m, sigma: 1.3}}
  - {name: crashes, kind: crash, mtbf: 240d}

slo:
  requests: 99.9%
  max_latency: 11m           # from a job's arrival to its end

sweep:
  preemptible: [true, false]
  size: 6..10
