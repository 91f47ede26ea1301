//! Turns a history of faults into scripted ones.

use super::Context;
use crate::model::time::{DAY, exact};
use crate::model::{Cure, Distribution, Event, EventKind, Fault, Trigger, Victims, World};
use crate::scenario::history::PastFault;
use crate::scenario::{ScenarioError, format};
use crate::sheet::quoted;

pub(super) fn events(
    item: usize,
    written: &format::Event,
    world: &World,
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
    let (start, size) = (written.at.unwrap_or(0), world.group.size.max(1));
    let (faults, late) =
        history.split_at(history.partition_point(|fault| start + fault.at < world.duration));
    if let Some(last) = late.last() {
        let [end, needed] = [world.duration, ((start + last.at) / DAY + 1) * DAY].map(exact);
        let (late, all) = (late.len(), history.len());
        context.warn(key, format!("{late} of the {all} faults come after the run ends at {end}; a duration of {needed} covers them all"));
    }
    if let Some(highest) = faults.iter().filter_map(|fault| fault.vm).max().filter(|&vm| vm >= size)
    {
        let count = u64::from(highest) + 1;
        context.warn(key, format!("the faults are of {count} VMs, counted from 0, and the group has {size}, so each of its VMs takes the faults of several"));
    }
    if faults.iter().any(|fault| fault.kind.cuts_power() && fault.lasts.is_some()) {
        context.warn(
            key,
            "the lengths of power cuts are not used, as the group's healing decides them",
        );
    }
    if !read.possible_lengths.is_empty() && faults.iter().any(|fault| !fault.kind.cuts_power()) {
        let unread = Vec::from_iter(read.possible_lengths.iter().map(|it| quoted(it))).join(", ");
        context.warn(
            key,
            format!("it has no column `length`, so no fault passes by itself; not read: {unread}"),
        );
    }
    Ok(faults
        .iter()
        .map(|fault| Event {
            kind: scripted(fault, size),
            trigger: Trigger::At(start + fault.at),
            item,
        })
        .collect())
}

fn scripted(fault: &PastFault, size: u32) -> EventKind {
    EventKind::Fault(Fault {
        kind: fault.kind,
        victims: fault.vm.map_or(Victims::All, |vm| Victims::Slots(vec![vm % size])),
        zone: None,
        lasts: fault.lasts.filter(|_| !fault.kind.cuts_power()).map(Distribution::Constant),
        cured_by: Cure::default(),
    })
}
