//! Sets a group's real log beside the model: the same faults, and what each did about them.

mod faults;
mod fit;
mod incident;
mod measures;
mod parting;
mod picture;
mod ranges;
mod replay;
mod shorter;
mod step;
pub(crate) mod summary;

use std::slice;

pub(crate) use ranges::COVERAGE;

use crate::calibrate::log::Log;
use crate::calibrate::{Options, observe};
use crate::experiment::summary::About;
use crate::experiment::{Halt, Progress};
use crate::model::time::seconds;
use crate::model::{Config, Distribution, GroupSpec, Guess};
use crate::scenario::{DEFAULT_TIMINGS, Scenario};
use faults::{Faults, HitKind};
use fit::Fit;
use measures::measure;
use replay::{Case, Replay};
use shorter::Trials;
use step::State;
use summary::{Backtest, Comparison, Drawn, FaultCounts, LeftOut, Measure, Shorter, Verdict};

/// With fewer, the ranges would be too narrow. It is also enough to screen other settings.
pub(crate) const FEWEST_RUNS: u64 = 200;
pub(crate) const MOST_RUNS: u64 = 10_000;
pub(crate) const MOST_LINES: usize = 20_000;

pub(crate) struct Request<'a> {
    pub scenario: &'a Scenario,
    pub log: &'a Log,
    pub runs: u64,
    /// A setting to try in place of the search: its `KEY=VALUE`s, and the scenario with them.
    pub with: Option<(&'a [String], &'a Scenario)>,
    pub with_picture: bool,
    pub reproduce: String,
    /// Gives the `mendsim compare` command for some `KEY=VALUE`s.
    pub compare: &'a dyn Fn(&[String]) -> String,
}

pub(crate) fn backtest(request: Request, progress: &dyn Progress) -> Result<Backtest, Halt> {
    let Request { scenario, log, runs, .. } = request;
    let (config, seed) = (scenario.config(), scenario.seed());
    let (names, incidents) = incident::incidents(log);
    let (cases, left_out) = cases(incidents, config);
    let fit = Fit { cases: &cases, seed, progress };
    let (measures, missed) = fit.compare(config, runs)?;
    let verdict = verdict(&cases, &measures);

    let (mut drawn, mut picture, mut shorter) = (None, None, None);
    let (mut healing_that_fits, mut would_fit) = (Vec::new(), Vec::new());
    let weight = |case: &&Case| {
        let length = case.observed.get(Measure::UntilWhole) as u64;
        (case.incident.relapses, length * case.faults.places.len().max(1) as u64)
    };
    if let Some(largest) = cases.iter().max_by_key(weight) {
        let case = fit.first_misfit(config, &measures)?.unwrap_or(largest);
        let replay = fit.replay(case, config);
        let parting = match verdict {
            Verdict::Disagrees => parting::first(replay, runs, &names)?,
            _ => None,
        };
        let is_cut = case.incident.cut_at.is_some() && !case.incident.relapses;
        drawn = Some(Drawn { began: case.incident.written.clone(), is_cut, parting });
        picture = request.with_picture.then(|| picture::picture(replay, &names)).transpose()?;
        healing_that_fits = fit.rules_that_fit(config, runs, &measures)?;
        if verdict == Verdict::Disagrees {
            would_fit = fit.changes_that_fit(scenario, &measures)?;
        }
        if (verdict != Verdict::TooThin || request.with.is_some()) && !largest.incident.relapses {
            shorter = Some(shorten(&request, fit.replay(largest, config), progress)?);
        }
    }
    let used = ["timings.", "slo.min_serving", "group.health_check", "group.balancer"];
    let mut about = About::new(scenario.name(), request.reproduce);
    let assumptions = scenario.assumptions().iter();
    about.assume(assumptions.filter(|it| used.iter().any(|key| it.key.starts_with(key))));
    Ok(Backtest {
        agrees: verdict == Verdict::Agrees,
        verdict,
        about,
        runs,
        seed,
        size: config.group.size,
        lines_understood: log.lines.len(),
        lines_not_understood: log.not_understood,
        incidents: cases.len(),
        left_out,
        faults: count_faults(&cases, missed),
        calibrated_from_log: calibrated(scenario, log),
        measures,
        healing: config.group.settings.healing.name().to_owned(),
        healing_that_fits,
        would_fit,
        drawn,
        shorter,
        picture,
    })
}

fn cases(incidents: Vec<incident::Incident>, config: &Config) -> (Vec<Case>, Vec<LeftOut>) {
    let (mut cases, mut left_out) = (Vec::new(), Vec::new());
    for incident in incidents {
        match Faults::of(&incident, config) {
            Ok(faults) => {
                let observed = measure(&incident.steps, incident.began()..incident.ended());
                cases.push(Case { incident, faults, observed });
            }
            Err(why) => left_out.push(LeftOut { began: incident.written, why }),
        }
    }
    (cases, left_out)
}

fn verdict(cases: &[Case], measures: &[Comparison]) -> Verdict {
    let mut steps = cases.iter().flat_map(|case| &case.incident.steps);
    if measures.iter().any(|it| !it.within) {
        Verdict::Disagrees
    } else if steps.any(|step| step.change_in(State::is_running) > 0) {
        Verdict::Agrees
    } else {
        Verdict::TooThin
    }
}

fn shorten(request: &Request, replay: Replay, progress: &dyn Progress) -> Result<Shorter, Halt> {
    let trials = Trials::new(replay, request.runs, progress)?;
    let alternatives = match request.with {
        Some((changes, changed)) => {
            vec![trials.attempt(request.runs, changes, changed.config())?]
        }
        None => trials.search(request.scenario)?,
    };
    Ok(Shorter {
        began: replay.case.incident.written.clone(),
        asked: request.with.is_some(),
        current: trials.current(),
        compare: alternatives.first().map(|best| (request.compare)(&best.changes)),
        alternatives,
    })
}

fn limits(group: &GroupSpec) -> [(&'static str, u32); 4] {
    [
        ("max_unavailable", group.settings.max_unavailable),
        ("max_expansion", group.settings.max_expansion),
        ("max_creating", group.settings.max_creating),
        ("max_deleting", group.settings.max_deleting),
    ]
}

fn count_faults(cases: &[Case], missed: f64) -> FaultCounts {
    let mut counts = FaultCounts { missed, ..FaultCounts::default() };
    for Case { faults, incident, .. } in cases {
        counts.relapsing_incidents += u64::from(incident.relapses);
        for hit in &faults.hits {
            match hit.kind {
                HitKind::Fails { .. } => counts.failed_checks += 1,
                HitKind::LosesPower => counts.power_cuts += 1,
                HitKind::Expires => counts.expiries += 1,
            }
        }
        match faults.blockage.as_ref().map(|blockage| blockage.is_outage) {
            Some(true) => counts.lost_zones += 1,
            Some(false) => counts.shortages += 1,
            None => {}
        }
        counts.rollouts += faults.rollouts.iter().filter(|&&at| at > 0).count() as u64;
        counts.shared_faults += u64::from(faults.shared.is_some());
        counts.most_vms_hit = counts.most_vms_hit.max(faults.places.len());
    }
    counts
}

/// The stated timings that hold nothing but times from this log. One plain value may match by chance.
fn calibrated(scenario: &Scenario, log: &Log) -> Vec<String> {
    let found = observe(log, &Options { size: None, passing: 0 }).timings;
    let timings = &scenario.config().timings;
    let stages = [
        ("create", &timings.create),
        ("start", &timings.start),
        ("drain", &timings.drain),
        ("stop", &timings.stop),
        ("update", &timings.update),
        ("delete", &timings.delete),
    ];
    let is_default = |name, guess: &Guess| {
        let ends = [guess.range.least, guess.range.most];
        DEFAULT_TIMINGS.iter().any(|it| it.name == name && it.plausible.map(seconds) == ends)
    };
    let (mut keys, mut matches) = (Vec::new(), 0);
    for (name, timing) in stages {
        let (key, Some(samples)) = (format!("timings.{name}"), found.get(name)) else { continue };
        if let Some(guess) = scenario.config().guess(&key) {
            // `calibrate` rounds the median.
            let ([_, median, _], _) = samples.lognormal(0.0);
            if (guess.range.usual / median - 1.0).abs() < 0.025 && !is_default(name, guess) {
                matches += 1;
                keys.push(key);
            }
            continue;
        }
        let values = match timing {
            Distribution::Constant(value) => slice::from_ref(value),
            Distribution::Samples(values) => values,
            _ => continue,
        };
        let is_from_log = values.iter().all(|&value| samples.values_s.contains(&seconds(value)));
        let is_whole = values.len() > 1 || samples.values_s.first() == samples.values_s.last();
        if is_from_log && is_whole && scenario.written(&key).is_some() {
            matches += values.len();
            keys.push(key);
        }
    }
    if matches > 1 { keys } else { Vec::new() }
}
