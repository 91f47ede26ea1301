//! Turns a history of faults into scripted ones.

use std::collections::BTreeSet;

use super::Context;
use super::events::zone_index;
use crate::model::time::{DAY, exact};
use crate::model::{
    Config, Distribution, Event, EventKind, Fault, FaultKind, Label, Trigger, Victims,
};
use crate::scenario::history::PastFault;
use crate::scenario::{ScenarioError, format};

pub(super) fn events(
    item: usize,
    written: &format::Event,
    config: &Config,
    context: &mut Context,
) -> Result<Vec<Event>, ScenarioError> {
    let key = &format!("events.{item}");
    let file = format!("{key}.file");
    let path = written
        .file
        .as_ref()
        .ok_or_else(|| context.refuse(&file, "it is required for `replay`"))?;
    let read = context.sources.history(path, context.tree.place(&file))?;
    let history = &read.faults;
    let (start, size) = (written.at.unwrap_or(0), config.group.size.max(1));
    let (faults, late) =
        history.split_at(history.partition_point(|fault| start + fault.at < config.duration));
    if let Some(last) = late.last() {
        let [end, needed] = [config.duration, ((start + last.at) / DAY + 1) * DAY].map(exact);
        let (late, all) = (late.len(), history.len());
        context.warn(key, format!("{late} of the {all} faults come after the run ends at {end}; a duration of {needed} covers them all"));
    }
    let vms = faults.iter().filter_map(|fault| fault.vms.as_ref()).flatten();
    if let Some(&highest) = vms.max().filter(|&&vm| vm >= size) {
        let count = u64::from(highest) + 1;
        context.warn(key, format!("the faults are of {count} VMs, counted from 0, and the group has {size}, so each of its VMs takes the faults of several"));
    }
    if faults.iter().any(|fault| fault.kind.cuts_power() && fault.lasts.is_some()) {
        context.warn(
            key,
            "the lengths of power cuts are not used, as the group's healing decides them",
        );
    }
    if faults.iter().any(|fault| fault.kind.cuts_power() && fault.cured_by.is_some()) {
        context.warn(key, "`cured_by` is not used for power cuts, which the group's healing ends");
    }
    if faults.iter().any(|fault| fault.kind == FaultKind::Preempt) && !config.group.preemptible {
        context.warn(key, "the preemptions are left out, as the group is not preemptible");
    }
    if faults.iter().any(|fault| fault.vms.is_some() && fault.zone.is_some()) {
        context.warn(key, "the column `zone` is used only where the vm is `all`; any other VM is in the zone of its slot");
    }
    read.warnings.iter().for_each(|warning| context.warn(key, warning));
    let event = |fault: &PastFault| {
        // Only a fault of all VMs is confined to its zone.
        let zone = fault.zone.as_ref().filter(|_| fault.vms.is_none());
        let zone = zone.map(|name| zone_index(name, &config.group.zones)).transpose();
        let zone = zone.map_err(|it| context.refuse(&file, format!("the zone {it}")))?;
        Ok(Event {
            kind: scripted(fault, size, zone),
            trigger: Trigger::At(start + fault.at),
            item,
            label: Label::default(),
        })
    };
    faults.iter().map(event).collect()
}

fn scripted(fault: &PastFault, size: u32, zone: Option<usize>) -> EventKind {
    let slots = |vms: &Vec<u32>| BTreeSet::from_iter(vms.iter().map(|vm| vm % size));
    let slots = fault.vms.as_ref().map(slots).map(Vec::from_iter);
    let is_of_application = !fault.kind.cuts_power();
    EventKind::Fault(Fault {
        kind: fault.kind,
        victims: slots.map_or(Victims::All, Victims::Slots),
        zone,
        lasts: fault.lasts.filter(|_| is_of_application).map(Distribution::Constant),
        cured_by: fault.cured_by.filter(|_| is_of_application).unwrap_or_default(),
    })
}
