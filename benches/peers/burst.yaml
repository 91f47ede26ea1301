# One shock hangs every VM, and all of them queue for three restart slots.
duration: 30d
group: {size: 100, max_unavailable: 3, health_check: {}}
events:
  - {kind: hang, at: 1h, vms: all}
