//! Guesses that are not numbers: the healing rule, and the shape of faults and of overload.

use super::guesses::stretch;
use crate::model::{Config, Cure, EventKind, FaultKind, Healing, Trigger, Victims};

pub(super) struct Switch {
    pub name: &'static str,
    pub given: &'static str,
    pub other: &'static str,
    pub apply: fn(&mut Config),
}

impl Switch {
    /// Those that would change this config.
    pub fn all(config: &Config) -> Vec<Self> {
        let switch = |name, given, other, apply| Self { name, given, other, apply };
        let all = [
            match config.group.settings.healing {
                Healing::Race => {
                    switch("healing", "race", "restart-first", restart_first as fn(&mut Config))
                }
                Healing::RestartFirst => switch("healing", "restart-first", "race", race),
            },
            switch("the pattern of faults", "bursty", "independent", spread_bursts),
            switch("a hang", "self-clearing", "permanent", make_hangs_permanent),
            switch(
                "an overloaded VM",
                "in time for a check",
                "too slow for every check",
                outlast_checks,
            ),
        ];
        let changes_it = |switch: &Self| {
            let mut switched = config.clone();
            (switch.apply)(&mut switched);
            switched != *config
        };
        all.into_iter().filter(changes_it).collect()
    }
}

fn race(config: &mut Config) {
    config.group.settings.healing = Healing::Race;
}

fn restart_first(config: &mut Config) {
    config.group.settings.healing = Healing::RestartFirst;
}

/// Each VM is struck as often as before, but on its own.
fn spread_bursts(config: &mut Config) {
    let (size, zones) = (f64::from(config.group.size), config.group.zones.len() as f64);
    for event in config.events.iter_mut() {
        let (EventKind::Fault(fault), Trigger::MeanInterval(gap)) =
            (&mut event.kind, &event.trigger)
        else {
            continue;
        };
        let exposed = if fault.zone.is_some() { size / zones } else { size };
        let share = match fault.victims {
            _ if fault.cured_by == Cure::Nothing => continue,
            Victims::All => 1.0,
            Victims::Share(share) if share > 0.0 => share,
            Victims::Count(count @ 2..) => (f64::from(count) / exposed).min(1.0),
            _ => continue,
        };
        (fault.victims, event.trigger) = (Victims::All, Trigger::Mtbf(stretch(*gap, 1.0 / share)));
    }
}

fn make_hangs_permanent(config: &mut Config) {
    for event in config.events.iter_mut().filter(|event| event.trigger.is_random()) {
        if let EventKind::Fault(fault) = &mut event.kind
            && (fault.kind, fault.cured_by) == (FaultKind::Hang, Cure::Restart)
        {
            fault.lasts = None;
        }
    }
}

/// A soft check spares overloaded VMs only for as long as `overload_latency` is right.
fn outlast_checks(config: &mut Config) {
    let longest = config.group.checks().map(|check| check.timeout).max();
    if let Some((load, timeout)) = config.load.as_mut().zip(longest)
        && load.queueing.is_none()
        && load.overload_latency <= timeout
    {
        load.overload_latency = 2 * timeout;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    fn config(healing: &str, event: &str) -> Config {
        let group = format!("{{size: 8, max_unavailable: 1, healing: {healing}}}");
        let text = format!("{{group: {group}, events: [{{kind: hang, {event}}}]}}");
        text.parse::<Scenario>().unwrap().config().clone()
    }

    #[test]
    fn each_switch_gives_the_config_that_one_would_write() {
        let mut switched = config("race", "mean_interval: 10d, count: 2, lasts: 5m");
        Switch::all(&switched).iter().for_each(|switch| (switch.apply)(&mut switched));
        assert_eq!(switched, config("restart-first", "mtbf: 40d"));
        let left: Vec<_> = Switch::all(&switched).iter().map(|switch| switch.other).collect();
        assert_eq!(left, ["race"]);
    }

    #[test]
    fn a_check_that_spares_overloaded_vms_is_tried_with_slower_ones() {
        let latency = |timeout: &str| {
            let check = format!("{{interval: 10s, timeout: {timeout}}}");
            let text = format!(
                "{{group: {{size: 2, max_unavailable: 1, health_check: {check}}}, \
                 load: {{demand: 1, vm_capacity: 1, overload_latency: 5s}}}}"
            );
            let mut config = text.parse::<Scenario>().unwrap().config().clone();
            Switch::all(&config).iter().for_each(|switch| (switch.apply)(&mut config));
            config.load.unwrap().overload_latency
        };
        assert_eq!([latency("4s"), latency("5s")], [5_000, 10_000]);
    }
}
