//! `check --all`: each group beside its own baseline.

use std::path::Path;

use super::groups::{Group, Groups};
use super::team::with_own_files;
use super::{AllArgs, Round, entry};
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::ScenarioArgs;
use crate::cli::output::OutputArgs;
use crate::cli::output::saved::{JUNIT, MARKDOWN};
use crate::decide::audit::{Change, Entry, Verdict};
use crate::decide::summary::Gate;
use crate::lint::objections;
use crate::report::commands::check::reasons;
use crate::scenario::Scenario;

/// Checks one group, against its baseline if it has one.
type Checker<'a> =
    &'a dyn Fn(&ScenarioArgs, Option<&ScenarioArgs>, &OutputArgs) -> Result<Gate, Failure>;

pub(in crate::cli) fn check(
    (top, all): (&ScenarioArgs, &AllArgs),
    baseline: Option<&Path>,
    output: &OutputArgs,
    flags: &str,
    check_one: Checker,
) -> Result<Exit, Failure> {
    let ours = all.and_without(baseline.and_then(|it| within(it, &top.path)));
    let mut now = Groups::under(top, &ours.exclude)?;
    let read = |path| {
        Groups::under(&with_own_files(top, path), &all.and_without(within(&top.path, path)).exclude)
    };
    let Groups { groups: before, refused, unread, .. } =
        baseline.map(read).transpose()?.unwrap_or_default();
    let partners = partners(&now.groups, &before);
    now.unread.retain(|module, _| !unread.contains_key(module));
    let lost = before.iter().enumerate().filter(|(index, _)| !partners.contains(&Some(*index)));
    let lost = Vec::from_iter(lost.filter_map(|(_, old)| fate(old, &now)));
    let was_broken = |new: &Entry| {
        let is_here = |it: &&Group| it.path == new.path && it.environment == new.var_files;
        before.iter().chain(&refused).filter(is_here).any(|it| it.input.is_err())
    };
    let mut round = Round::of(now, "check", top, &ours)?;
    let folder = round.open(output, &[MARKDOWN, JUNIT])?;
    round.each(|mut turn| {
        let old = partners[turn.index].and_then(|index| before[index].input.as_ref().ok());
        let old = old.and_then(|input| Some((input, input.load().ok()?)));
        let is_same = |old: &Scenario| {
            old.config() == turn.scenario.config() && objections(old, turn.scenario).is_empty()
        };
        if old.as_ref().is_some_and(|(_, it)| is_same(it)) {
            (turn.entry.change, turn.entry.verdict) = (Some(Change::Unchanged), Verdict::Unchanged);
            return Ok(());
        }
        let own = turn.output(output, &folder);
        let gate = check_one(turn.input, old.as_ref().map(|it| it.0), &own)?;
        let is_known = partners[turn.index].is_some() || was_broken(turn.entry);
        turn.entry.change = baseline.map(|_| match (&old, is_known) {
            (Some(_), _) => Change::Changed,
            (None, true) => Change::Unknown,
            (None, false) => Change::New,
        });
        turn.entry.take_gate(&gate);
        turn.entry.reasons = reasons(&gate);
        Ok(())
    })?;
    round.entries.extend(lost);

    super::finish(output, folder, &round.sum_up(flags))
}

/// The path from `outer` to a folder inside it. CI often checks one side out within the other.
fn within(inner: &Path, outer: &Path) -> Option<String> {
    let (inner, outer) = (inner.canonicalize().ok()?, outer.canonicalize().ok()?);
    Some(inner.strip_prefix(outer).ok()?.to_str()?.to_owned()).filter(|it| !it.is_empty())
}

/// The row for a group of the baseline that is no longer found. It is removed only if it cannot be
/// in anything that is new and unread.
fn fate(old: &Group, now: &Groups) -> Option<Entry> {
    let is_here = |it: &&Group| it.path == old.path && it.environment == old.environment;
    // A folder that no longer parses has a row of its own.
    if old.is_whole() || now.groups.iter().filter(is_here).any(Group::is_whole) {
        return None;
    }
    let refusal = now.refused.iter().filter(is_here).find_map(|it| it.input.as_ref().err());
    let module = now.unread.values().next().map(|reason| {
        format!("It may have moved into a new module: {reason}. If it is removed, --exclude it.")
    });
    Some(match refusal.cloned().or(module) {
        Some(reason) => {
            let reasons = reason.lines().map(str::to_owned).collect();
            Entry { verdict: Verdict::Error, reasons, ..entry(old) }
        }
        None => Entry { verdict: Verdict::Removed, change: Some(Change::Removed), ..entry(old) },
    })
}

/// For each group, its index in the baseline. One that has moved is known by its name in the cloud.
fn partners(groups: &[Group], before: &[Group]) -> Vec<Option<usize>> {
    fn is_namesake(a: &Group, b: &Group) -> bool {
        a.cloud_name.is_some() && a.cloud_name == b.cloud_name
    }
    let rules: [fn(&Group, &Group) -> bool; 6] = [
        |a, b| (a.place(), &a.scenario) == (b.place(), &b.scenario),
        |a, b| a.place() == b.place(),
        |a, b| is_namesake(a, b) && (&a.path, &a.environment) == (&b.path, &b.environment),
        |a, b| is_namesake(a, b) && a.environment_name() == b.environment_name(),
        |a, b| is_namesake(a, b) && a.path == b.path,
        is_namesake,
    ];
    let (mut partners, mut is_taken) = (vec![None; groups.len()], vec![false; before.len()]);
    for is_same in rules {
        for (group, partner) in groups.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
            *partner = (0..before.len()).find(|it| !is_taken[*it] && is_same(group, &before[*it]));
            partner.iter().for_each(|index| is_taken[*index] = true);
        }
    }
    partners
}
