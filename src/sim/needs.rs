//! `while_down`: the needed group is run first, and each of its outages becomes a scripted fault.

use std::ops::ControlFlow;

use super::faults::{Calendar, Schedule};
use super::observer::{GroupSnapshot, Observer, SimEvent};
use super::random::{Purpose, RngKey};
use crate::model::{
    Config, Distribution, Downtime, Event, EventKind, Label, Millis, Needed, Trigger,
};

/// What a needed group has in common with all the groups above it, in one run.
#[derive(Clone)]
pub(super) struct Shared {
    /// Of the group at the top.
    seed: u64,
    /// The zones that any of them can lose, each with the starts and the lengths of its outages.
    zones: Vec<(String, Vec<(Millis, Millis)>)>,
}

impl Shared {
    /// What is `above` a group, with the zones that the group itself adds.
    pub fn new(
        above: Option<&Self>,
        config: &Config,
        schedule: &Schedule,
        seed: u64,
        run: u64,
    ) -> Self {
        let mut shared = above.cloned().unwrap_or(Self { seed, zones: Vec::new() });
        let mut outages = vec![None; config.group.zones.len()];
        for zone in config.events.iter().filter_map(|event| event.kind.lost_zone()) {
            outages[zone] = Some(Vec::new());
        }
        let schedule = schedule.of_lost_zones(&config.events);
        let key = RngKey::of_run(seed, run).to(Purpose::Events);
        let mut calendar = Calendar::new(config, &schedule, key);
        while let at = calendar.next_time()
            && at < config.duration
            && let Some(occurrence) = calendar.pop()
            && let EventKind::ZoneOutage { zone, lasts } = &occurrence.event.kind
        {
            let lasts = occurrence.key.draw(Purpose::Lasts, lasts);
            outages[*zone].get_or_insert_default().push((at, lasts));
        }
        for (name, outages) in config.group.zones.iter().zip(outages) {
            let name = name.to_ascii_lowercase();
            if shared.zones.iter().all(|(known, _)| *known != name) {
                shared.zones.extend(outages.map(|outages| (name, outages)));
            }
        }
        shared
    }

    pub fn seed_of(&self, needed: &Needed) -> u64 {
        with_text(RngKey::of_run(self.seed, u64::MAX), &needed.name).below(u64::MAX)
    }

    /// Stands for all that decides a run of a needed group.
    pub fn key(&self, run: u64) -> u64 {
        let key = self.zones.iter().fold(RngKey::of_run(self.seed, run), |key, (zone, outages)| {
            let key = with_text(key, zone).with(outages.len() as u64);
            outages.iter().fold(key, |key, &(at, lasts)| key.with(at).with(lasts))
        });
        key.below(u64::MAX)
    }

    /// The needed group, with these outages in place of its own.
    pub fn config_of(&self, needed: &Needed) -> Config {
        let mut config = needed.config.clone();
        let item = config.events.last().map_or(0, |last| last.item + 1);
        for (name, outages) in &self.zones {
            let is_same = |zone: &String| zone.eq_ignore_ascii_case(name);
            let Some(zone) = config.group.zones.iter().position(is_same) else { continue };
            config.events.retain(|event| event.kind.lost_zone() != Some(zone));
            config.events.extend(outages.iter().map(|&(at, lasts)| Event {
                kind: EventKind::ZoneOutage { zone, lasts: Distribution::Constant(lasts) },
                trigger: Trigger::At(at),
                item,
                label: Label::default(),
            }));
        }
        config
    }
}

fn with_text(key: RngKey, text: &str) -> RngKey {
    text.bytes().fold(key, |key, byte| key.with(byte.into()))
}

/// The fault of an event that has `while_down`, once for each outage.
pub(super) fn faults(event: &Event, downtime: &Downtime) -> impl Iterator<Item = Event> {
    downtime.spells.iter().map(|&(from, to)| {
        let mut kind = event.kind.clone();
        if let EventKind::Fault(fault) = &mut kind {
            fault.lasts = Some(Distribution::Constant(to - from));
        }
        Event { kind, trigger: Trigger::At(from), item: event.item, label: Label::default() }
    })
}

impl Observer for Downtime {
    fn on_event(&mut self, _: Millis, _: SimEvent) {}

    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()> {
        match self.spells.last_mut() {
            _ if group.serving >= group.required => {}
            Some((_, end)) if *end == from => *end = to,
            _ => self.spells.push((from, to)),
        }
        ControlFlow::Continue(())
    }
}
