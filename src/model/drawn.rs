//! A config with its guesses replaced by values.

use super::time::SECOND;
use super::{
    Config, Distribution, Event, EventKind, Fault, FaultKind, Guess, Guesses, Millis, Trigger,
    Victims,
};

/// What holds a guess.
enum Slot<'a> {
    Time(&'a mut Millis),
    Timing(&'a mut Distribution),
    Number(&'a mut f64),
}

impl Config {
    /// A copy that has no guesses left.
    pub fn with_values(&self, value_of: impl Fn(&Guess) -> f64) -> Self {
        let mut config = Self { guesses: Guesses::default(), ..self.clone() };
        for guess in self.guesses.iter() {
            let value = value_of(guess);
            if guess.place.events.is_empty() {
                config.set(guess, value);
                continue;
            }
            let events = config.events.iter_mut();
            for event in events.filter(|event| guess.place.events.contains(&event.item)) {
                event.set(guess, value);
            }
        }
        config
    }

    /// The guess in a key, be that a duration or a distribution: `timings.boot`.
    pub fn guess(&self, name: &str) -> Option<&Guess> {
        self.guesses.iter().rfind(|guess| guess.place.name == name)
    }

    fn set(&mut self, guess: &Guess, value: f64) -> Option<()> {
        let (timings, application) = (&mut self.timings, self.application.as_mut());
        let load = self.load.as_mut();
        let slot = match guess.place.name {
            "timings.create" => Slot::Timing(&mut timings.create),
            "timings.start" => Slot::Timing(&mut timings.start),
            "timings.boot" => Slot::Timing(&mut timings.boot),
            "timings.first_boot" => Slot::Timing(timings.first_boot.as_mut()?),
            "timings.drain" => Slot::Timing(&mut timings.drain),
            "timings.stop" => Slot::Timing(&mut timings.stop),
            "timings.update" => Slot::Timing(&mut timings.update),
            "timings.delete" => Slot::Timing(&mut timings.delete),
            "timings.status_poll" => Slot::Time(&mut timings.status_poll),
            "application.warmup" => Slot::Timing(application?.warmup.as_mut()?),
            "application.cold_capacity" => Slot::Number(&mut application?.cold_capacity),
            "application.cold_cpu" => Slot::Number(&mut application?.cold_cpu),
            "application.slow_cpu" => Slot::Number(&mut application?.slow_cpu),
            "load.vm_capacity" => Slot::Number(&mut load?.vm_capacity),
            "load.latency" => Slot::Time(&mut load?.latency),
            "load.overload_latency" => Slot::Time(&mut load?.overload_latency),
            "load.client_timeout" => Slot::Time(&mut load?.queueing.as_mut()?.client_timeout),
            "load.retries" => return load?.queueing.as_mut().map(|it| it.retries = value as u32),
            "load.demand" => {
                return load.map(|it| it.demand = it.demand.divided_by(guess.range.usual / value));
            }
            _ => return None,
        };
        slot.set(guess, value)
    }
}

impl Event {
    fn set(&mut self, guess: &Guess, value: f64) -> Option<()> {
        let name = guess.place.name.strip_prefix("events.")?;
        let slot = match (name, &mut self.trigger, &mut self.kind) {
            ("every", Trigger::Every(time), _)
            | ("mean_interval", Trigger::MeanInterval(time), _)
            | ("mtbf", Trigger::Mtbf(time), _)
            | ("after_boot", Trigger::AfterBoot(time), _) => Slot::Time(time),
            ("factor" | "hazard.per_hour", Trigger::Hazard(steps), _) => {
                let nth = guess.place.nth;
                let steps = if name == "factor" { steps } else { &mut steps[nth..=nth] };
                steps.iter_mut().for_each(|step| step.per_hour *= value / guess.range.usual);
                return Some(());
            }
            ("factor", _, EventKind::Spike { factor, .. }) => Slot::Number(factor),
            (_, _, EventKind::Fault(fault)) => fault.slot(name)?,
            (_, _, EventKind::Update { bad: Some(bad), .. }) => match name.strip_prefix("bad.")? {
                "chance" => Slot::Number(&mut bad.chance),
                "after_boot" => Slot::Time(&mut bad.after_boot),
                "rollback_after" => Slot::Timing(bad.rollback_after.as_mut()?),
                name => bad.fault.slot(name)?,
            },
            (
                "lasts",
                _,
                EventKind::NoCapacity { lasts, .. }
                | EventKind::ZoneOutage { lasts, .. }
                | EventKind::Pause { lasts }
                | EventKind::Spike { lasts, .. },
            ) => Slot::Timing(lasts),
            _ => return None,
        };
        slot.set(guess, value)
    }
}

impl Fault {
    fn slot(&mut self, name: &str) -> Option<Slot<'_>> {
        Some(match (name, &mut self.kind, &mut self.victims) {
            ("lasts", ..) => Slot::Timing(self.lasts.as_mut()?),
            ("latency", FaultKind::Slow { latency }, _) => Slot::Time(latency),
            ("share", _, Victims::Share(share))
            | ("failure_rate", FaultKind::Flaky { failure_rate: share, .. }, _)
            | ("streak", FaultKind::Flaky { streak: Some(share), .. }, _)
            | ("error_rate", FaultKind::HttpErrors { error_rate: share }, _) => Slot::Number(share),
            _ => return None,
        })
    }
}

impl Slot<'_> {
    fn set(self, guess: &Guess, value: f64) -> Option<()> {
        let time = match self {
            Self::Number(number) => {
                *number = value;
                return Some(());
            }
            Self::Timing(Distribution::Uniform { max, .. }) if guess.place.nth == 1 => max,
            Self::Timing(Distribution::Samples(_)) => return None,
            Self::Time(time)
            | Self::Timing(
                Distribution::Constant(time)
                | Distribution::Uniform { min: time, .. }
                | Distribution::Exponential { mean: time }
                | Distribution::Lognormal { median: time, .. }
                | Distribution::Weibull { scale: time, .. },
            ) => time,
        };
        *time = (value * SECOND as f64 + 0.5) as Millis;
        Some(())
    }
}
