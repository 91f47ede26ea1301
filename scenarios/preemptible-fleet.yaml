# How many preemptible VMs does it take to keep 18 of them working?
#
#   mendsim sweep scenarios/preemptible-fleet.yaml
#
# About 22. With 20 the fleet misses its SLO in about half of all weeks, and with 22 in about 6%.
# `max_unavailable` makes no difference at all, since it limits neither expiry nor
# preemption. Only spare VMs help.
name: preemptible fleet
duration: 7d
runs: 1000

group:
  size: 20
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  preemptible: true
  max_unavailable: 1
  max_expansion: 0
  healing: restart-first
  health_check: {}
  price_per_hour: 0.846      # roubles, for 2 vCPU and 2 GB on Intel Ice Lake

timings:
  # A worker that loads its data before it answers.
  boot: {lognormal: {median: 4m, sigma: 0.4}}

# Every VM is also stopped 22 to 24 hours after it starts, which needs no event.
events:
  # Early preemption by age, from Google's VMs in 2019. No such data is public for Yandex Cloud.
  - {kind: preempt, hazard: google-2019}
  # A guess: each zone has no room about 2% of the time, for some 10 minutes and at times hours.
  - kind: no_capacity
    zone: ru-central1-a
    mean_interval: 20h
    lasts: {lognormal: {median: 10m, sigma: 1.3}}
  - kind: no_capacity
    zone: ru-central1-b
    mean_interval: 20h
    lasts: {lognormal: {median: 10m, sigma: 1.3}}
  - kind: no_capacity
    zone: ru-central1-d
    mean_interval: 20h
    lasts: {lognormal: {median: 10m, sigma: 1.3}}

slo:
  min_serving: 18
  target: 99.9%

sweep:
  size: 19..23
  max_unavailable: [1, 5]
