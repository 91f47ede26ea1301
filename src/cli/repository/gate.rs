//! `check --all`: each group beside its own baseline.

use std::path::Path;

use super::groups::{Group, Groups};
use super::{AllArgs, Round, entry};
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::ScenarioArgs;
use crate::cli::output::OutputArgs;
use crate::cli::output::saved::{JUNIT, MARKDOWN};
use crate::decide::audit::{Change, Entry, Verdict};
use crate::decide::summary::Gate;
use crate::import::{Variables, joined};
use crate::report::audit;
use crate::report::decision::gate_reasons;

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
    let mut round = Round::start("check", top, &ours)?;
    let read = |path| {
        Groups::under(&at_baseline(top, path), &all.and_without(within(&top.path, path)).exclude)
    };
    let before = baseline.map(read).transpose()?;
    let before = before.map_or(Vec::new(), |it| it.groups);
    let partners = partners(&round.groups, &before);
    let is_broken =
        |groups: &[Group], path: &str| groups.iter().any(|it| it.path == path && it.input.is_err());
    let mut folder = round.open(output, &[MARKDOWN, JUNIT])?;
    round.each(|mut turn| {
        let old = partners[turn.index].and_then(|index| before[index].input.as_ref().ok());
        let old = old.and_then(|input| Some((input, input.load().ok()?)));
        if old.as_ref().is_some_and(|(_, it)| it.config() == turn.scenario.config()) {
            (turn.entry.change, turn.entry.verdict) = (Some(Change::Unchanged), Verdict::Unchanged);
            return Ok(());
        }
        let own = turn.output(output, &folder);
        let gate = check_one(turn.input, old.as_ref().map(|it| it.0), &own)?;
        let is_known = partners[turn.index].is_some() || is_broken(&before, &turn.entry.path);
        turn.entry.change = baseline.map(|_| match (&old, is_known) {
            (Some(_), _) => Change::Changed,
            (None, true) => Change::Unknown,
            (None, false) => Change::New,
        });
        turn.entry.take_gate(&gate);
        turn.entry.reasons = gate_reasons(&gate);
        Ok(())
    })?;
    let is_gone = |(index, old): &(usize, &Group)| {
        // A folder that no longer parses has not lost its groups.
        let is_unread = round
            .groups
            .iter()
            .any(|it| it.path == old.path && it.address.is_empty() && it.input.is_err());
        !partners.contains(&Some(*index))
            && !is_unread
            && (old.input.is_ok() || !old.address.is_empty())
    };
    let removed = before.iter().enumerate().filter(is_gone).map(|(_, old)| Entry {
        verdict: Verdict::Removed,
        change: Some(Change::Removed),
        ..entry(old)
    });
    let removed = Vec::from_iter(removed);
    round.entries.extend(removed);

    let summary = round.sum_up(flags);
    folder.write(MARKDOWN, audit::markdown(&summary).as_bytes())?;
    folder.write(JUNIT, audit::junit(&summary).as_bytes())?;
    super::finish(output, folder, &summary)
}

/// The path from `outer` to a folder inside it. CI often checks one side out within the other.
fn within(inner: &Path, outer: &Path) -> Option<String> {
    let (inner, outer) = (inner.canonicalize().ok()?, outer.canonicalize().ok()?);
    Some(inner.strip_prefix(outer).ok()?.to_str()?.to_owned()).filter(|it| !it.is_empty())
}

/// A file of variables that lies in the tree may be what has changed, so the baseline takes its own.
fn at_baseline(top: &ScenarioArgs, path: &Path) -> ScenarioArgs {
    let mut baseline = top.with_path(path);
    let whole = |path: &Path| joined(&std::path::absolute(path).unwrap_or_default(), ".");
    for given in &mut baseline.definition.variables {
        if let Variables::File(file) = given
            && let Ok(inside) = whole(file).strip_prefix(whole(&top.path))
            && path.join(inside).is_file()
        {
            *file = path.join(inside);
        }
    }
    baseline
}

/// For each group, its index in the baseline. One that has moved is known by its name in the cloud.
fn partners(groups: &[Group], before: &[Group]) -> Vec<Option<usize>> {
    let rules: [fn(&Group, &Group) -> bool; 4] = [
        |a, b| (&a.path, &a.address, &a.scenario) == (&b.path, &b.address, &b.scenario),
        |a, b| (&a.path, &a.address) == (&b.path, &b.address),
        |a, b| a.cloud_name.is_some() && (&a.path, &a.cloud_name) == (&b.path, &b.cloud_name),
        |a, b| a.cloud_name.is_some() && a.cloud_name == b.cloud_name,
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
