# A web group to edit into your own.
#
#   mendsim run FILE      how available is it with these settings?
#   mendsim sweep FILE    which of the settings under `sweep` is best?
#   mendsim trace FILE    what happens in one run, and why?
#
# `mendsim import` writes such a file from your Terraform or from the service's YAML.
version: 1
name: web group
duration: 30d                # the window of your SLO
runs: 1000

group:
  size: 12
  zones: [ru-central1-a, ru-central1-b, ru-central1-d]
  max_unavailable: 1         # running VMs that may be taken out at once; 0 restarts none
  max_expansion: 1           # VMs that may exist beyond the size; 0 replaces none
  max_creating: 0            # VMs that may start at once; 0 is no limit
  max_deleting: 0            # VMs that may stop at once; 0 is no limit
  healing: restart-first     # today's service; `race` also replaces a VM while it restarts
  # Without a check of its own, the group never heals a hung application.
  health_check: {interval: 5s, timeout: 3s, unhealthy_threshold: 3, healthy_threshold: 2}
  # The balancer's check only takes a VM out of rotation, so it can be stricter.
  balancer: {kind: network, interval: 2s, timeout: 1s, unhealthy_threshold: 2, healthy_threshold: 2}

# A timing that is left out gets a default, which the summary names. `mendsim calibrate` measures
# them from your group's log. Start with `boot`, from power-on until the application answers.
timings:
  # boot: {lognormal: {median: 45s, sigma: 0.4}}

# Nothing fails unless it is listed.
events:
  # Each VM on its own. The rate is that of 400 physical servers.
  - {kind: crash, mtbf: 240d}
  # A guess.
  - {kind: hang, mtbf: 30d}
  # Half of the group at once. Also a guess, and the one that tells settings apart.
  - {kind: hang, mean_interval: 30d, share: 50%, lasts: {lognormal: {median: 5m, sigma: 1}}}
  # A weekly release.
  - {kind: update, every: 7d}

slo:
  min_serving: 80%           # the group is up while this many VMs serve: a share or a number
  target: 99.95%             # a run misses the SLO when it is up for less of the time

sweep:
  max_unavailable: 0..3
  max_expansion: 0..3
