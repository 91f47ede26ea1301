//! The events, each with the keys that its kind takes and no others.

use std::sync::Arc;

use super::{Context, needs, replay, warnings, workload};
use crate::input::quoted;
use crate::model::time::{NEVER, exact};
use crate::model::{
    BadRelease, Config, Cure, Distribution, Event, EventKind, Fault, FaultKind, GroupSpec,
    HazardStep, Label, Millis, Needed, Trigger, Victims,
};
use crate::scenario::defaults::GOOGLE_2019;
use crate::scenario::format::{self, Form, Kind, ScalarOr, Word};
use crate::scenario::{ScenarioError, cron};

/// The first four are for the whole group, the next three for each VM, and the last for its application.
const TRIGGERS: [&str; 8] =
    ["at", "every", "schedule", "mean_interval", "mtbf", "hazard", "after_boot", "while_down"];
const VICTIMS: [&str; 3] = ["vms", "count", "share"];
const OF_APPLICATION: &str = "expected one of hang, exit, slow, flaky, http_errors";

pub(super) fn events(
    listed: &[Option<format::Event>],
    config: &Config,
    context: &mut Context,
) -> Result<Vec<Event>, ScenarioError> {
    let sizes = listed.iter().flatten().filter_map(|event| *event.size);
    let sizes = sizes.chain(config.group.auto_scale.map(|scale| scale.max_size));
    let largest_size = sizes.fold(config.group.size, u32::max);
    let mut tally = workload::EventCount::new(config, largest_size, context)?;
    let mut events = Vec::new();
    for (index, written) in listed.iter().enumerate() {
        let Some(written) = written else { continue };
        let key = format!("events.{index}");
        let missing = || format!("`kind` is required; expected {}", Kind::allowed());
        let kind = written.kind.ok_or_else(|| context.refuse(&key, missing()))?;
        let (group, duration) = (&config.group, config.duration);
        let item = Item { index, key: &key, kind, written, group, duration, largest_size, context };
        if kind != Kind::Typical {
            item.check_keys(&keys_of(kind))?;
        }
        let label = item.label()?;
        let built = if kind == Kind::Replay {
            replay::events(index, written, config, context)?
        } else {
            let built = item.events()?;
            if let Some(surprise) = warnings::of_item(&built, config, largest_size) {
                context.warn(&key, surprise);
            }
            built
        };
        built.iter().try_for_each(|event| tally.add(&key, event, context))?;
        events.extend(built.into_iter().map(|event| Event { label: label.clone(), ..event }));
    }
    Ok(events)
}

pub(super) fn zone_index(name: &str, zones: &[String]) -> Result<usize, String> {
    zones.iter().position(|zone| zone.eq_ignore_ascii_case(name)).ok_or_else(|| {
        format!("{} is not in group.zones; expected one of {}", quoted(name), zones.join(", "))
    })
}

/// The keys that an event of this kind takes, apart from `kind` and `name`.
fn keys_of(kind: Kind) -> Vec<&'static str> {
    let for_group = &TRIGGERS[..4];
    let fault = [&TRIGGERS[..7], &VICTIMS, &["zone", "factor"]].concat();
    let of_application = [&fault[..], &["lasts", "cured_by", "while_down"]].concat();
    let (common, own): (&[&str], &[&str]) = match kind {
        Kind::Crash | Kind::Error | Kind::Stop | Kind::Preempt => (&fault, &[]),
        Kind::Hang | Kind::Exit | Kind::Slow | Kind::Flaky | Kind::HttpErrors => {
            (&of_application, symptoms(kind))
        }
        Kind::Resize => (for_group, &["size"]),
        Kind::Update => (for_group, &["action", "broken", "bad"]),
        Kind::NoCapacity => (for_group, &["zone", "lasts", "affects"]),
        Kind::ZoneOutage => (for_group, &["zone", "lasts"]),
        Kind::Pause => (for_group, &["lasts"]),
        Kind::Spike => (for_group, &["factor", "lasts"]),
        Kind::Replay => (&[], &["file", "at"]),
        Kind::Typical => (&[], &[]),
    };
    [common, own].concat()
}

/// The keys that say how an application fails, in an event or in its `bad`.
fn symptoms(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Slow => &["latency"],
        Kind::Flaky => &["failure_rate", "streak"],
        Kind::HttpErrors => &["error_rate"],
        _ => &[],
    }
}

struct Item<'a> {
    index: usize,
    key: &'a str,
    kind: Kind,
    written: &'a format::Event,
    group: &'a GroupSpec,
    duration: Millis,
    largest_size: u32,
    context: &'a Context<'a>,
}

impl Item<'_> {
    fn refuse(&self, name: &str, problem: impl AsRef<str>) -> ScenarioError {
        self.context.refuse(&format!("{}.{name}", self.key), problem)
    }

    fn has(&self, name: &str) -> bool {
        self.context.tree.find(&format!("{}.{name}", self.key)).is_some()
    }

    fn required<T>(&self, name: &str, value: Option<T>) -> Result<T, ScenarioError> {
        value.ok_or_else(|| self.refuse(name, format!("it is required for `{}`", self.kind.word())))
    }

    fn check_keys(&self, allowed: &[&str]) -> Result<(), ScenarioError> {
        let entries = self.context.tree.find(self.key).map_or(&[][..], |node| node.entries());
        let mut names = entries.iter().map(|entry| entry.key.to_ascii_lowercase());
        let is_allowed = |name: &str| name == "kind" || name == "name" || allowed.contains(&name);
        let Some(name) = names.find(|it| !is_allowed(it) && self.has(it)) else { return Ok(()) };
        let (kind, allowed) = (self.kind.word(), allowed.join(", "));
        Err(self.refuse(&name, format!("it does not apply to `{kind}`, which takes {allowed}")))
    }

    fn label(&self) -> Result<Label, ScenarioError> {
        let name = self.written.name.as_deref().map(str::trim);
        if let (None, Some(needed)) = (name, self.needed()?) {
            return Ok(Label { name: Some(needed.name.clone()), is_replayed: false });
        }
        match name.map(str::to_lowercase).as_deref() {
            Some("") => Err(self.refuse("name", "it is blank; expected some text")),
            Some(taken @ ("expiry" | "demand" | "empty_zone")) => Err(self.refuse(
                "name",
                format!(
                    "results use `{taken}` for a cause that is no event; expected another name"
                ),
            )),
            _ => {
                Ok(Label { name: name.map(str::to_owned), is_replayed: self.kind == Kind::Replay })
            }
        }
    }

    /// Checks that exactly one of these keys is given.
    fn one_of(&self, names: &[&str]) -> Result<(), ScenarioError> {
        let allowed = keys_of(self.kind);
        let names: Vec<&str> =
            names.iter().copied().filter(|name| allowed.contains(name)).collect();
        let given: Vec<&str> = names.iter().copied().filter(|name| self.has(name)).collect();
        let needs = format!("`{}` needs exactly one of {}", self.kind.word(), names.join(", "));
        match given[..] {
            [_] => Ok(()),
            [] => Err(self.context.refuse(self.key, needs)),
            [first, second, ..] => Err(self.context.clash(
                &[&format!("{}.{second}", self.key), &format!("{}.{first}", self.key)],
                format!("{}: it has both `{first}` and `{second}`; {needs}", self.key),
            )),
        }
    }

    /// One event, or one for each zone.
    fn events(&self) -> Result<Vec<Event>, ScenarioError> {
        self.zones()?.into_iter().map(|zone| self.event(zone)).collect()
    }

    fn event(&self, zone: Option<usize>) -> Result<Event, ScenarioError> {
        let written = self.written;
        let fault = |kind| self.fault(kind, zone, &self.trigger()?).map(EventKind::Fault);
        let lasts = || self.required("lasts", self.timing("lasts", &written.lasts)?);
        let kind = match self.kind {
            Kind::Crash => fault(FaultKind::Crash)?,
            Kind::Error => fault(FaultKind::Error)?,
            Kind::Stop => fault(FaultKind::Stop)?,
            Kind::Preempt => fault(FaultKind::Preempt)?,
            Kind::Hang | Kind::Exit | Kind::Slow | Kind::Flaky | Kind::HttpErrors => {
                let rates = [*written.failure_rate, *written.streak, *written.error_rate];
                fault(self.application_fault(*written.latency, rates)?)?
            }
            Kind::Resize if self.group.auto_scale.is_some() => {
                return Err(self.refuse(
                    "kind",
                    "`resize` needs group.size; auto_scale sets the size by itself",
                ));
            }
            Kind::Resize => EventKind::Resize { size: self.required("size", *written.size)? },
            Kind::Update => EventKind::Update {
                action: (*written.action).max(self.group.minimal_action).unwrap_or_default(),
                broken: written.broken.unwrap_or(false),
                bad: written.bad.as_ref().map(|bad| self.bad_release(bad)).transpose()?,
            },
            Kind::NoCapacity => EventKind::NoCapacity {
                zone,
                lasts: lasts()?,
                affects: written.affects.unwrap_or_default(),
            },
            Kind::ZoneOutage => {
                let only_zone = (self.group.zones.len() == 1).then_some(0);
                EventKind::ZoneOutage {
                    zone: self.required("zone", zone.or(only_zone))?,
                    lasts: lasts()?,
                }
            }
            Kind::Pause => EventKind::Pause { lasts: lasts()? },
            Kind::Spike => EventKind::Spike {
                factor: self.required("factor", *written.factor)?,
                lasts: lasts()?,
            },
            Kind::Replay => unreachable!("its events are in a file"),
            Kind::Typical => return Err(self.refuse("kind", "`typical` stands alone, and once")),
        };
        Ok(Event { kind, trigger: self.trigger()?, item: self.index, label: Label::default() })
    }

    fn application_fault(
        &self,
        latency: Option<Millis>,
        [failure_rate, streak, error_rate]: [Option<f64>; 3],
    ) -> Result<FaultKind, ScenarioError> {
        Ok(match self.kind {
            Kind::Hang => FaultKind::Hang,
            Kind::Exit => FaultKind::Exit,
            Kind::Slow => FaultKind::Slow { latency: self.required("latency", latency)? },
            Kind::Flaky => FaultKind::Flaky {
                failure_rate: self.required("failure_rate", failure_rate)?,
                streak,
            },
            Kind::HttpErrors => {
                FaultKind::HttpErrors { error_rate: self.required("error_rate", error_rate)? }
            }
            other => {
                let problem = format!("`{}` is not a fault of the application", other.word());
                return Err(self.refuse("kind", format!("{problem}; {OF_APPLICATION}")));
            }
        })
    }

    fn bad_release(&self, written: &format::BadRelease) -> Result<BadRelease, ScenarioError> {
        let missing = |name, expected| self.refuse(name, format!("it is required; {expected}"));
        let kind = written.kind.ok_or_else(|| missing("bad.kind", OF_APPLICATION))?;
        let chance = written.chance.ok_or_else(|| {
            missing("bad.chance", "expected the share of releases that are bad, such as 2%")
        })?;
        let bad = Item { key: &format!("{}.bad", self.key), kind, ..*self };
        let rates = [*written.failure_rate, *written.streak, *written.error_rate];
        let fault = Fault {
            kind: bad.application_fault(*written.latency, rates)?,
            victims: Victims::All,
            zone: None,
            lasts: bad.timing("lasts", &written.lasts)?,
            cured_by: Cure::Restart,
        };
        let common = ["chance", "after_boot", "lasts", "rollback_after"];
        bad.check_keys(&[&common, symptoms(kind)].concat())?;
        let rollback_after = bad.timing("rollback_after", &written.rollback_after)?;
        Ok(BadRelease {
            chance,
            fault,
            after_boot: written.after_boot.unwrap_or(0),
            rollback_after,
        })
    }

    fn needed(&self) -> Result<Option<Arc<Needed>>, ScenarioError> {
        let Some(from) = &self.written.while_down else { return Ok(None) };
        let mut others = VICTIMS.into_iter().chain(["zone", "factor", "lasts", "cured_by"]);
        if let Some(name) = others.find(|name| self.has(name)) {
            let problem = "it cannot go with `while_down`, which strikes every VM for as long as \
                           the other group is down";
            return Err(self.refuse(name, problem));
        }
        needs::needed(self.key, &from.reference(), self.duration, self.context).map(Some)
    }

    fn trigger(&self) -> Result<Trigger, ScenarioError> {
        self.one_of(&TRIGGERS)?;
        if let Some(needed) = self.needed()? {
            return Ok(Trigger::WhileDown(needed));
        }
        let written = self.written;
        if let Some(line) = &*written.schedule {
            let times =
                cron::times(line, self.duration).map_err(|it| self.refuse("schedule", it))?;
            return Ok(Trigger::Schedule(times.into()));
        }
        let timed = (written.at.map(Trigger::At))
            .or(written.every.map(Trigger::Every))
            .or(written.mean_interval.map(Trigger::MeanInterval))
            .or(written.mtbf.map(Trigger::Mtbf))
            .or(written.after_boot.map(Trigger::AfterBoot));
        let mut steps = match (timed, &written.hazard) {
            (Some(_), _) if written.factor.is_some() && self.kind != Kind::Spike => {
                return Err(self.refuse("factor", "it applies only to `hazard`, and to `spike`"));
            }
            (Some(trigger), _) => return Ok(trigger),
            (None, Some(ScalarOr::Nested(steps))) => self.hazard(steps)?,
            (None, _) => GOOGLE_2019.to_vec(),
        };
        steps.iter_mut().for_each(|step| step.per_hour *= written.factor.unwrap_or(1.0));
        Ok(Trigger::Hazard(steps))
    }

    fn hazard(&self, written: &[format::HazardStep]) -> Result<Vec<HazardStep>, ScenarioError> {
        let step = |step: &format::HazardStep| HazardStep {
            until: step.until.as_ref().map_or(NEVER, |until| until.0),
            per_hour: step.per_hour.0,
        };
        let steps: Vec<HazardStep> = written.iter().map(step).collect();
        match steps.windows(2).position(|pair| pair[0].until >= pair[1].until) {
            _ if steps.is_empty() => {
                Err(self.refuse("hazard", "it is empty; expected steps of {until, per_hour}"))
            }
            Some(index) if steps[index].until == NEVER => Err(self.refuse(
                &format!("hazard.{index}.until"),
                "it is required in every step but the last",
            )),
            Some(index) => Err(self.refuse(
                &format!("hazard.{}.until", index + 1),
                format!("ages must rise; expected more than {}", exact(steps[index].until)),
            )),
            None => Ok(steps),
        }
    }

    fn fault(
        &self,
        kind: FaultKind,
        zone: Option<usize>,
        trigger: &Trigger,
    ) -> Result<Fault, ScenarioError> {
        if let Trigger::WhileDown(_) = trigger {
            let (victims, cured_by) = (Victims::All, Cure::Nothing);
            return Ok(Fault { kind, victims, zone, lasts: None, cured_by });
        }
        let for_each_vm = trigger.acts_on_each_vm();
        let fault = Fault {
            kind,
            victims: if for_each_vm { self.each_vm()? } else { self.victims()? },
            zone,
            lasts: self.timing("lasts", &self.written.lasts)?,
            cured_by: self.written.cured_by.unwrap_or_default(),
        };
        let shared = fault.lasts.is_some() && fault.victims == Victims::All && !for_each_vm;
        if fault.cured_by == Cure::Nothing && !shared {
            return Err(self.refuse("cured_by", "`nothing` is a shared dependency, so it needs `lasts` and `vms: all`, and cannot go with `mtbf`, `hazard` or `after_boot`"));
        }
        Ok(fault)
    }

    fn each_vm(&self) -> Result<Victims, ScenarioError> {
        let all = matches!(self.written.vms, Some(ScalarOr::Scalar(_)));
        match VICTIMS.into_iter().find(|&name| self.has(name) && !(name == "vms" && all)) {
            Some(name) => Err(self.refuse(name, "`mtbf`, `hazard` and `after_boot` strike each VM on its own; to pick victims use at, every, schedule or mean_interval")),
            None => Ok(Victims::All),
        }
    }

    fn victims(&self) -> Result<Victims, ScenarioError> {
        self.one_of(&VICTIMS)?;
        let Some(ScalarOr::Nested(listed)) = &self.written.vms else {
            let some =
                self.written.count.map(Victims::Count).or(self.written.share.map(Victims::Share));
            return Ok(some.unwrap_or(Victims::All));
        };
        let mut slots: Vec<u32> = listed.iter().map(|slot| slot.0).collect();
        slots.sort_unstable();
        slots.dedup();
        let expected = format!("expected slots from 0 to {}, or `all`", self.largest_size - 1);
        match slots.last() {
            None => Err(self.refuse("vms", format!("it is empty; {expected}"))),
            Some(&slot) if slot >= self.largest_size => {
                Err(self.refuse("vms", format!("the group never has a slot `{slot}`; {expected}")))
            }
            Some(_) => Ok(Victims::Slots(slots)),
        }
    }

    /// The zone of each event that the item stands for. A zone that is named `each` is that zone.
    fn zones(&self) -> Result<Vec<Option<usize>>, ScenarioError> {
        let Some(name) = &*self.written.zone else { return Ok(vec![None]) };
        let zones = &self.group.zones;
        match zone_index(name, zones) {
            Ok(index) => Ok(vec![Some(index)]),
            Err(_) if name.eq_ignore_ascii_case("each") => Ok((0..zones.len()).map(Some).collect()),
            Err(problem) => Err(self.refuse("zone", problem + ", or each")),
        }
    }

    fn timing(
        &self,
        name: &str,
        written: &Option<format::Timing>,
    ) -> Result<Option<Distribution>, ScenarioError> {
        self.context.timing(&format!("{}.{name}", self.key), written)
    }
}
