duration: 3h
group: {size: 4, max_unavailable: 1}
load: {vm_capacity: 250}
