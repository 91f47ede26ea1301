//! What a change asks of a definition: the arguments to write, and what tells that each is written.

use std::collections::BTreeSet;

use super::draft::Reading;
use super::literal::Literal;
use super::search::{Candidate, Search};
use super::{Entry, Obstacle, Work};
use crate::change::{self, Change, Form, Holder, Key, Value};
use crate::import::field::Field;
use crate::import::{per_zone, placement, zones};
use crate::model::time::{SECOND, seconds};
use crate::model::{BalancerKind, Check, GroupKind, Sees};
use crate::scenario::{flow_list, percentage};

/// A definition has these two for a scenario's `balancer.locality`.
const STRICT: &str = "load_balancing_config.strict_locality";
const LOCAL_PERCENT: &str = "load_balancing_config.locality_aware_routing_percent";

type Test<T> = Box<dyn Fn(&Reading) -> T>;

pub(super) struct Task {
    /// For the user, if it is not written.
    pub entry: Entry,
    /// The best first.
    pub candidates: Result<Vec<Candidate>, Obstacle>,
    /// Of the arguments that may change.
    pub paths: Vec<String>,
    pub is_done: Test<bool>,
    /// What may be wrong even once it is done.
    pub flaw: Test<Option<Obstacle>>,
}

impl Task {
    /// One that no edit can do.
    pub fn impossible(block: &Field, work: Work, obstacle: Obstacle) -> Self {
        Self {
            entry: Entry { place: block.source(), work },
            candidates: Err(obstacle),
            paths: Vec::new(),
            is_done: Box::new(|_| false),
            flaw: Box::new(|_| None),
        }
    }
}

impl Search {
    /// `check` has the numbers for a check that is added.
    pub fn tasks(&self, change: &Change, check: Option<Check>) -> Vec<Task> {
        let Change { key, value } = change;
        let sees_all = *value == Value::Word(Sees::Application.name());
        match (value, check) {
            (Value::Zones(zones), _) => vec![self.zones(zones)],
            (Value::Check(_), Some(check)) => vec![self.new_check(check)],
            (_, Some(check)) if **key == change::CHECK_SEES && sees_all => {
                vec![self.new_check(check)]
            }
            _ if **key == change::BALANCER_SEES && sees_all => {
                let block = self.block(Holder::Backend).at("healthcheck");
                vec![Task::impossible(&block, Work::BalancerCheck, Obstacle::NoEndpoint)]
            }
            (Value::Word("none"), _) if **key == change::LOCALITY => {
                // Strict locality hides the percentage, which would hold once it is off.
                let parts = [(STRICT, Value::Flag(false)), (LOCAL_PERCENT, Value::Count(0))];
                let backends = self.reading.holders(Holder::Backend);
                let is_set = |path| backends.iter().all(|(_, it)| it.at(path).exists());
                let written = parts.iter().filter(|(path, _)| is_set(path));
                written.flat_map(|(path, value)| self.setting(key, Some(path), value)).collect()
            }
            _ => self.setting(key, self.path_of(key).filter(|_| **key != change::LOCALITY), value),
        }
    }

    pub fn path_of(&self, key: &Key) -> Option<&'static str> {
        let dialect = self.reading.resource().dialect;
        match dialect.kind {
            GroupKind::Nodes => key.nodes,
            GroupKind::Instances if dialect.is_terraform => key.terraform,
            GroupKind::Instances => key.service,
        }
    }

    /// The first, or else the group.
    pub fn block(&self, holder: Holder) -> Field<'_> {
        let first = self.reading.holders(holder).into_iter().next();
        first.map_or_else(|| self.reading.group(), |(_, block)| block)
    }

    /// A task for each block that holds the key.
    fn setting(&self, key: &'static Key, path: Option<&'static str>, value: &Value) -> Vec<Task> {
        let (reading, dialect) = (&self.reading, self.reading.resource().dialect);
        let holders = reading.holders(key.holder);
        let is_application = matches!(reading.backend(), Some((BalancerKind::Application, ..)));
        let has_units = !dialect.is_terraform || key.holder == Holder::Backend && is_application;
        let own = per_zone::for_each(reading.copies, key.name, value);
        let literal = own.as_ref().and_then(|it| literal(key, it, dialect.is_terraform, has_units));
        let (Some(path), Some(own), Some(literal), false) =
            (path, own, literal, holders.is_empty())
        else {
            let is_for_yc = path.is_none() && self.path_of(key).is_none() && key.service.is_some();
            let obstacle = if is_for_yc { Obstacle::NotInTerraform } else { Obstacle::NoPlace };
            let work = Work::Set { name: key.name.to_owned(), now: None, new: value.to_string() };
            return vec![Task::impossible(&self.block(key.holder), work, obstacle)];
        };
        let task = |(index, holder): (usize, &(&str, Field))| {
            let (field, own) = (holder.1.at(path), own.clone());
            let name = path.rsplit('.').next().unwrap_or(path).to_owned();
            let now = field.node().and_then(|it| it.text());
            let is_never_sent = dialect.is_terraform
                && key.holder == Holder::Link
                && !reading.group().at(dialect.network_balancer).exists();
            let candidates = match () {
                () if dialect.is_terraform && key.replaces_group => Err(Obstacle::ReplacesGroup),
                () if is_never_sent => Err(Obstacle::NeverSent),
                () => self.candidates(holder, path, &literal),
            };
            let section = if key.holder == Holder::Check { dialect.health_checks } else { "" };
            Task {
                entry: Entry {
                    place: field.source(),
                    work: Work::Set { name, now, new: literal.word() },
                },
                candidates,
                paths: vec![format!("{section}.{path}").trim_start_matches('.').to_owned()],
                is_done: Box::new(move |after| {
                    after
                        .holders(key.holder)
                        .get(index)
                        .is_some_and(|it| holds(&it.1.at(path), &own))
                }),
                flaw: Box::new(|_| None),
            }
        };
        let tasks = holders.iter().enumerate().map(task).filter(|it| !(it.is_done)(reading));
        tasks.map(|task| self.with_new_policy(task, path, &literal)).collect()
    }

    /// A node group may have no `deploy_policy`, and one that is added must hold both limits.
    fn with_new_policy(&self, task: Task, path: &str, value: &Literal) -> Task {
        const POLICY: &str = "deploy_policy";
        let (group, kind) = (&self.reading.resource().node, self.reading.resource().dialect.kind);
        let is_missing = kind == GroupKind::Nodes && !self.reading.group().has(POLICY);
        let name = path.strip_prefix("deploy_policy.");
        let Some(name) = name.filter(|_| is_missing && self.draft.is_terraform) else {
            return task;
        };
        let limits = [("max_unavailable", 0), ("max_expansion", kind.default_expansion())];
        let entry = |(key, default): (&str, u32)| {
            let default = Literal::Bare(default.to_string());
            (key.to_owned(), if key == name { value.clone() } else { default })
        };
        // The change of the other limit may have added the block by then.
        let mut candidates = self.add(group, POLICY, &Literal::Block(limits.map(entry).into()));
        candidates.extend(self.set_inside(group, [POLICY, name], value));
        Task {
            candidates: Ok(candidates),
            paths: vec![POLICY.to_owned()],
            flaw: Box::new(|after| {
                let policies = after.group().at(POLICY).node().and_then(|it| it.items());
                policies.is_none_or(|blocks| blocks.len() != 1).then_some(Obstacle::NoPlace)
            }),
            ..task
        }
    }

    fn zones(&self, wanted: &[String]) -> Task {
        const PATH: &str = "allocation_policy.zones";
        let of = |it: &Reading| zones::read(&it.group().at("allocation_policy")).0;
        let (old, group) = (of(&self.reading), self.reading.group());
        if self.reading.copies > 1 {
            return Task::impossible(&group, Work::Groups(wanted.to_vec()), Obstacle::NoPlace);
        }
        let added = Vec::from_iter(wanted.iter().filter(|it| !old.contains(it)).cloned());
        let item = |zone: &String| match self.reading.resource().dialect.is_terraform {
            true => Literal::Text(zone.clone()),
            false => Literal::Map(vec![(self.spelt("zone_id"), Literal::Text(zone.clone()))]),
        };
        let ways = |value| self.candidates(&self.reading.holders(Holder::Group)[0], PATH, &value);
        let candidates = if zones::has_stand_in(&group.at("allocation_policy")) {
            Err(Obstacle::UnnamedZone)
        } else if added.iter().any(|zone| zone.starts_with("new-zone-")) {
            Err(Obstacle::NoSpareZone)
        } else {
            // The list may be the first so many of a longer one.
            let counts = ways(Literal::Bare(wanted.len().to_string())).unwrap_or_default();
            let lists = ways(Literal::List(wanted.iter().map(item).collect()));
            lists.map(|lists| counts.into_iter().chain(lists).collect())
        };
        let work =
            Work::Zones { now: flow_list(&old), new: flow_list(wanted), added: added.clone() };
        let wanted = BTreeSet::from_iter(wanted.to_vec());
        Task {
            entry: Entry { place: group.at(PATH).source(), work },
            candidates,
            paths: vec![PATH.to_owned(), placement::SUBNETS.to_owned()],
            is_done: Box::new(move |after| BTreeSet::from_iter(of(after)) == wanted),
            flaw: Box::new(move |after| {
                let has = |zone: &String| {
                    placement::has_subnet_in(zone, after.resource(), &after.resources)
                };
                (!added.iter().all(has)).then_some(Obstacle::NoSubnet)
            }),
        }
    }
}

/// As a definition writes it. Without a unit, a time must be whole seconds.
pub(super) fn literal(
    key: &Key,
    value: &Value,
    is_terraform: bool,
    has_unit: bool,
) -> Option<Literal> {
    Some(match *value {
        Value::Share(share) => Literal::Bare(percentage(share).replace('%', "")),
        Value::Time(time) if has_unit => Literal::Text(format!("{}s", seconds(time))),
        Value::Time(time) if time % SECOND == 0 => Literal::Bare((time / SECOND).to_string()),
        Value::Word(word) if is_terraform && key.form == Form::LowerWord => {
            Literal::Text(word.into())
        }
        Value::Word(word) => Literal::Text(word.to_uppercase()),
        Value::Count(_) | Value::Flag(_) => Literal::Bare(value.to_string()),
        Value::Time(_) | Value::Zones(_) | Value::Check(_) => return None,
    })
}

fn holds(field: &Field, value: &Value) -> bool {
    match *value {
        Value::Count(count) => field.count() == Some(count),
        Value::Share(share) => {
            field.number().is_some_and(|it| format!("{it}%") == percentage(share))
        }
        Value::Time(time) => field.duration() == Some(time),
        Value::Flag(flag) => field.flag() == Some(flag),
        Value::Word(word) => field.text().is_some_and(|it| it.eq_ignore_ascii_case(word)),
        Value::Zones(_) | Value::Check(_) => false,
    }
}
