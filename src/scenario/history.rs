//! A CSV file of past faults.

use std::collections::BTreeMap;

use super::format::{Form, Kind};
use crate::input::{Heading, Requirement, TIME, Table, is_blank, quoted};
use crate::model::{Cure, FaultKind, Millis};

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
        "имя_вм",
        "машина",
        "хост",
        "сервер",
    ],
    need: Requirement::Required,
};
const KIND: Heading = Heading {
    names: &["kind", "fault", "type", "fault_type", "event", "тип", "тип_сбоя", "сбой", "событие"],
    need: Requirement::Required,
};
const LENGTH: Heading = Heading {
    names: &["length", "lasts", "duration", "длительность", "продолжительность"],
    need: Requirement::Optional,
};
const LATENCY: Heading =
    Heading { names: &["latency", "задержка"], need: Requirement::Optional };
const CURED_BY: Heading = Heading { names: &["cured_by", "cure"], need: Requirement::OnlyByName };
const ZONE: Heading =
    Heading { names: &["zone", "zone_id", "зона"], need: Requirement::OnlyByName };
const HEADINGS: [Heading; 7] = [TIME, VM, KIND, LENGTH, LATENCY, CURED_BY, ZONE];

pub(super) struct PastFault {
    pub at: Millis,
    /// `None` is every VM.
    pub vms: Option<Vec<u32>>,
    /// As it is written.
    pub zone: Option<Box<str>>,
    pub kind: FaultKind,
    pub lasts: Option<Millis>,
    pub cured_by: Option<Cure>,
}

pub(super) struct History {
    /// In order of time.
    pub faults: Vec<PastFault>,
    /// Warnings about what is not read, or is read by a guess.
    pub warnings: Vec<String>,
}

pub(super) fn read(name: &str, text: &str) -> Result<History, String> {
    let table = Table::read(name, text, &HEADINGS)?;
    let [time, vm, kinds, length, latency, cured_by, zone] =
        HEADINGS.each_ref().map(|heading| table.column(heading));
    let (times, names) = (time.times()?, vm.map(vm_names)?);
    let (lengths, latencies) = (length.durations()?, latency.durations()?);
    let cures = cured_by.map(cure)?;
    let mut faults = Vec::new();
    let rows = kinds.cells().zip(zone.cells()).zip(number(&names, &times));
    for (row, ((cell, zone), vms)) in rows.enumerate() {
        let kind = kind(cell, latencies[row]).map_err(|problem| kinds.error(row, problem))?;
        let is_shared = vms.is_none() && lengths[row].is_some();
        if cures[row] == Some(Cure::Nothing) && !kind.cuts_power() && !is_shared {
            let problem = "is a shared dependency, so it needs a length, and `all` as its vm";
            return Err(cured_by.error(row, problem));
        }
        let zone = (!is_blank(zone) && !means_all(&zone.to_lowercase())).then(|| zone.into());
        let (at, lasts, cured_by) = (times[row], lengths[row], cures[row]);
        faults.push(PastFault { at, vms, zone, kind, lasts, cured_by });
    }
    faults.sort_by(|a, b| (a.at, &a.vms).cmp(&(b.at, &b.vms)));

    let mut warnings = table.left_out(&[]);
    let could_pass = faults.iter().any(|fault| !fault.kind.cuts_power());
    if !warnings.is_empty() && !length.is_present() && could_pass {
        warnings.push("it has no column `length`, so no fault passes by itself".to_owned());
    }
    for heading in [LENGTH, LATENCY] {
        warnings.extend(table.guessed(&heading).map(|header| {
            format!("the column {} is taken as `{}`", quoted(header), heading.names[0])
        }));
    }
    let doubtful = names.iter().flatten().flatten().find(|name| could_be_several(name));
    warnings.extend(doubtful.map(|name| {
        format!("{} is taken as the name of one VM; put commas between several", quoted(name))
    }));
    Ok(History { faults, warnings })
}

fn cure(cell: &str) -> Result<Option<Cure>, String> {
    let read =
        || Cure::read(cell).map_err(|_| format!("is not allowed; expected {}", Cure::allowed()));
    (!is_blank(cell)).then(read).transpose()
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

fn means_all(text: &str) -> bool {
    ["all", "*", "all vms", "every", "each", "все", "всё", "все вм", "вся группа"].contains(&text)
}

fn is_number(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

/// The VMs of a cell, in lower case. `None` is every VM.
fn vm_names(cell: &str) -> Result<Option<Vec<String>>, String> {
    const EXPECTED: &str = "expected `all`, or names or numbers with commas between them";
    let cell = cell.to_lowercase().replace(" and ", ",").replace(" и ", ",");
    let list = cell.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(&cell);
    let mut names = Vec::new();
    for item in list.split([',', ';', '|', '+', '&', '\n']) {
        let item = item.trim().trim_matches(['"', '\'']);
        // `web-1 web-2` is two VMs, and `web 1` is one.
        if item.split_whitespace().all(|word| word.contains(|c: char| c.is_ascii_digit())) {
            names.extend(item.split_whitespace());
        } else {
            names.push(item);
        }
    }
    if names.iter().any(|name| means_all(name)) {
        return Ok(None);
    }
    let is_pattern = |name: &&str| {
        name.contains(['*', '?', '%', '[', '{', '\u{2013}', '\u{2026}'])
            || name.contains("..")
            || name.split_once('-').is_some_and(|(from, to)| is_number(from) && is_number(to))
    };
    if names.is_empty() || names.iter().any(|name| is_blank(name)) {
        Err(format!("names no VM; {EXPECTED}"))
    } else if names.iter().any(is_pattern) {
        Err(format!("is a range or a pattern; {EXPECTED}"))
    } else if names.iter().any(|name| is_number(name) != is_number(names[0])) {
        Err("mixes names and numbers; write each name in full".to_owned())
    } else {
        // A table of numbers with gaps in it is often saved with `1.0` for 1.
        let whole = |name: &str| {
            name.strip_suffix(".0").filter(|it| is_number(it)).unwrap_or(name).to_owned()
        };
        Ok(Some(names.into_iter().map(whole).collect()))
    }
}

fn could_be_several(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end();
    stem.contains([' ', '/'])
}

/// Numbered VMs keep their numbers. Named ones are numbered in the order of their first faults.
fn number(rows: &[Option<Vec<String>>], times: &[Millis]) -> Vec<Option<Vec<u32>>> {
    let timed = times.iter().zip(rows);
    let mut named: Vec<_> =
        timed.flat_map(|(at, row)| row.iter().flatten().map(move |name| (at, name))).collect();
    named.sort_unstable();
    let are_numbers = named.iter().all(|(_, name)| is_number(name));
    let mut numbers = BTreeMap::new();
    for (_, name) in named {
        let next = numbers.len() as u32;
        numbers.entry(name).or_insert(name.parse().ok().filter(|_| are_numbers).unwrap_or(next));
    }
    let numbered = |names: &Vec<String>| names.iter().map(|name| numbers[name]).collect();
    rows.iter().map(|row| row.as_ref().map(numbered)).collect()
}
