//! A CSV file of past faults.

use std::collections::BTreeMap;

use super::demand::TIME;
use super::format::{Form, Kind};
use crate::model::{FaultKind, Millis};
use crate::sheet::{Heading, Sheet};

const VM: Heading = Heading {
    names: &[
        "vm",
        "slot",
        "vms",
        "vm_id",
        "vm_name",
        "instance",
        "instance_id",
        "host",
        "node",
        "node_id",
        "server",
        "name",
        "вм",
    ],
    required: true,
};
const KIND: Heading =
    Heading { names: &["kind", "fault", "type", "fault_type", "event", "тип"], required: true };
const LENGTH: Heading = Heading {
    names: &["length", "lasts", "duration", "длительность"],
    required: false,
};
const LATENCY: Heading = Heading { names: &["latency"], required: false };

pub(super) struct PastFault {
    pub at: Millis,
    /// `None` is every VM.
    pub vm: Option<u32>,
    pub kind: FaultKind,
    pub lasts: Option<Millis>,
}

pub(super) struct History {
    /// In order of time.
    pub faults: Vec<PastFault>,
    /// With no column of lengths, the headers of those that are not read: one may be meant as it.
    pub possible_lengths: Vec<String>,
}

pub(super) fn read(name: &str, text: &str) -> Result<History, String> {
    let sheet = Sheet::read(name, text, &[TIME, VM, KIND, LENGTH, LATENCY])?;
    let times = sheet.column(&TIME).times()?;
    let names = sheet
        .column(&VM)
        .map(|cell| if cell.is_empty() { Err(String::new()) } else { Ok(cell.to_lowercase()) })?;
    let vms = number(&names, &times);
    let lengths = sheet.column(&LENGTH).durations()?;
    let latencies = sheet.column(&LATENCY).durations()?;
    let kinds = sheet.column(&KIND);
    let fault = |(row, cell)| {
        let kind = kind(cell, latencies[row]).map_err(|problem| kinds.error(row, problem))?;
        Ok(PastFault { at: times[row], vm: vms[row], kind, lasts: lengths[row] })
    };
    let mut faults: Vec<_> = kinds.cells().enumerate().map(fault).collect::<Result<_, String>>()?;
    faults.sort_by_key(|fault| (fault.at, fault.vm));
    let unread = sheet.unread().filter(|_| !sheet.column(&LENGTH).is_present());
    Ok(History { faults, possible_lengths: unread.map(str::to_owned).collect() })
}

fn kind(cell: &str, latency: Option<Millis>) -> Result<FaultKind, &'static str> {
    match Kind::read(cell) {
        Ok(Kind::Crash) => Ok(FaultKind::Crash),
        Ok(Kind::Error) => Ok(FaultKind::Error),
        Ok(Kind::Stop) => Ok(FaultKind::Stop),
        Ok(Kind::Preempt) => Ok(FaultKind::Preempt),
        Ok(Kind::Hang) => Ok(FaultKind::Hang),
        Ok(Kind::Exit) => Ok(FaultKind::Exit),
        Ok(Kind::Slow) => latency
            .map(|latency| FaultKind::Slow { latency })
            .ok_or("needs a value in a column `latency`"),
        _ => Err("is not allowed; expected one of crash, error, stop, preempt, hang, exit, slow"),
    }
}

/// Numbered VMs keep their numbers. Named ones are numbered in the order of their first faults.
fn number(names: &[String], times: &[Millis]) -> Vec<Option<u32>> {
    let mut single: Vec<_> = times.iter().zip(names).filter(|(_, name)| *name != "all").collect();
    if single.iter().all(|(_, name)| name.parse::<u32>().is_ok()) {
        return names.iter().map(|name| name.parse().ok()).collect();
    }
    single.sort_unstable();
    let mut numbers = BTreeMap::new();
    for (_, name) in single {
        let next = numbers.len() as u32;
        numbers.entry(name).or_insert(next);
    }
    names.iter().map(|name| numbers.get(name).copied()).collect()
}
