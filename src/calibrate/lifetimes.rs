//! The hazard of early preemption, from lifetimes of which some were cut short by their owner.

use serde::Serialize;

use crate::input::{Heading, Requirement, Table};
use crate::model::Millis;
use crate::model::time::{HOUR, MINUTE, seconds};

const LIFETIME: Heading = Heading {
    names: &[
        "lifetime",
        "life",
        "uptime",
        "age",
        "duration",
        "время_жизни",
        "время_жизни_в",
        "срок_жизни",
        "время_работы",
        "длительность",
        "возраст",
    ],
    need: Requirement::Required,
};
const ENDED_BY: Heading = Heading {
    names: &[
        "ended_by",
        "preempted",
        "outcome",
        "reason",
        "event",
        "status",
        "вытеснена",
        "вытеснен",
        "прервана",
        "исход",
        "причина",
        "причина_остановки",
        "статус",
    ],
    need: Requirement::Optional,
};
const CENSORED: Heading = Heading { names: &["censored"], need: Requirement::Optional };
const HEADINGS: [Heading; 3] = [LIFETIME, ENDED_BY, CENSORED];
/// Columns that name the VM, which are ignored.
const VM: Heading = Heading {
    names: &["vm", "name", "id", "instance", "вм", "имя"],
    need: Requirement::Optional,
};

const AGES: [Millis; 6] = [15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, 22 * HOUR];
/// The ages end before the cloud's limit of 24 hours, which is simulated separately.
const STEPS: [Millis; 5] = [15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 23 * HOUR + 30 * MINUTE];

#[derive(Serialize)]
pub(crate) struct Preemption {
    pub samples: usize,
    /// VMs that ended otherwise, or had not ended.
    pub censored: usize,
    /// Up to the age of the oldest VM.
    pub hazard: Vec<Step>,
    pub survival: Vec<Point>,
    /// Warnings about the rows and columns that are not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Step {
    pub until_s: f64,
    /// Preemptions over VM-hours, between the last age and this one.
    pub per_hour: f64,
    pub preemptions: usize,
    pub vm_hours: f64,
}

#[derive(Serialize)]
pub(crate) struct Point {
    pub age_s: f64,
    /// The Kaplan-Meier estimate.
    pub share_preempted: f64,
    /// How many VMs were seen to live longer.
    pub at_risk: usize,
}

#[derive(Clone, Copy)]
struct Lifetime {
    length: Millis,
    preempted: bool,
}

pub(super) fn is_table(text: &str) -> bool {
    Table::has_header(text, &HEADINGS)
}

pub(super) fn estimate(name: &str, text: &str) -> Result<Preemption, String> {
    let table = Table::read(name, text, &HEADINGS)?;
    let mut lives = read(name, &table)?;
    // A VM that is stopped at the moment of another's preemption was still at risk of it.
    lives.sort_by_key(|life| (life.length, !life.preempted));
    let starts = [0].into_iter().chain(STEPS);
    let known =
        |&age: &Millis| lives.last().is_some_and(|last| last.length >= age || last.preempted);
    Ok(Preemption {
        samples: lives.len(),
        censored: lives.iter().filter(|life| !life.preempted).count(),
        hazard: starts.zip(STEPS).filter_map(|(from, until)| step(&lives, from, until)).collect(),
        survival: AGES.into_iter().filter(known).map(|age| kaplan_meier(&lives, age)).collect(),
        warnings: table.left_out(&[VM]),
    })
}

fn read(name: &str, table: &Table) -> Result<Vec<Lifetime>, String> {
    let [lifetime, ended_by, censored] = HEADINGS.each_ref().map(|heading| table.column(heading));
    let preempted = if censored.is_present() {
        censored.map(|cell| {
            flag(cell).map(|censored| !censored).ok_or("is neither yes nor no".to_owned())
        })?
    } else if ended_by.is_present() {
        ended_by.map(was_preempted)?
    } else {
        return Err(format!(
            "{name}: there is no column `ended_by`; add one with `preempted` or `stopped` in each \
             row, as counting stopped VMs as preempted would overstate the hazard"
        ));
    };
    let differs = |(cell, &preempted): (&str, &bool)| was_preempted(cell) == Ok(!preempted);
    if let Some(row) = ended_by.cells().zip(&preempted).position(differs) {
        return Err(ended_by.error(row, "contradicts the column `censored`; remove the wrong one"));
    }
    let mut lives = Vec::new();
    for (row, (length, preempted)) in lifetime.durations()?.into_iter().zip(preempted).enumerate() {
        let length = length.ok_or_else(|| lifetime.error(row, "is not a duration"))?;
        lives.push(Lifetime { length, preempted });
    }
    if lives.iter().all(|life| life.length == 0) {
        return Err(format!("{name}: every lifetime is 0"));
    }
    Ok(lives)
}

fn flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "1" | "true" | "yes" | "y" | "да" | "истина" => Some(true),
        "0" | "false" | "no" | "n" | "нет" | "ложь" => Some(false),
        _ => None,
    }
}

fn was_preempted(cell: &str) -> Result<bool, String> {
    match cell.to_lowercase().as_str() {
        "preempted" | "preempt" | "preemption" | "вытеснена" | "вытеснение" | "прервана" => {
            Ok(true)
        }
        "stopped" | "stop" | "deleted" | "running" | "expired" | "censored" => Ok(false),
        "остановлена" | "удалена" | "работает" => Ok(false),
        _ => flag(cell).ok_or_else(|| {
            "is not allowed; expected preempted, or one of stopped, deleted, running, expired"
                .to_owned()
        }),
    }
}

fn step(lives: &[Lifetime], from: Millis, until: Millis) -> Option<Step> {
    let exposure: Millis = lives.iter().map(|life| life.length.clamp(from, until) - from).sum();
    let within = |length| (from == 0 || length > from) && length <= until;
    let preemptions = lives.iter().filter(|life| life.preempted && within(life.length)).count();
    let vm_hours = exposure as f64 / HOUR as f64;
    let per_hour = preemptions as f64 / vm_hours;
    (exposure > 0).then_some(Step { until_s: seconds(until), per_hour, preemptions, vm_hours })
}

/// `lives` are in ascending order.
fn kaplan_meier(lives: &[Lifetime], age: Millis) -> Point {
    let ended = lives.partition_point(|life| life.length <= age);
    let preemptions = lives[..ended].iter().enumerate().filter(|(_, life)| life.preempted);
    let surviving: f64 =
        preemptions.map(|(index, _)| 1.0 - 1.0 / (lives.len() - index) as f64).product();
    Point { age_s: seconds(age), share_preempted: 1.0 - surviving, at_risk: lives.len() - ended }
}
