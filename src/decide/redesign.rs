//! Looks beyond the four limits for the cheapest design of the group that keeps the SLO.
//!
//! VMs are what costs, so it finds the smallest size at which the free remedies are enough. Then it
//! drops each remedy that the design can do without.

use std::mem::discriminant;
use std::slice;

use super::judge::first_tied;
use super::remedy::{self, Remedy};
use super::space::Space;
use super::summary::{Elimination, Standing};
use super::tester::{Candidate, Tester, trials};
use super::trial::{Trial, affordable};
use super::{harm, search};
use crate::experiment::{Halt, Measure};
use crate::lint::{self, Rule};
use crate::metrics::{Finding, Source};
use crate::policy::Hold;
use crate::sim::Stage;
use crate::stats::FEWEST_NONZERO;

/// The work that the probes of one design may take.
const BUDGET: u64 = 1_500_000;
/// The search never picks a check or a deadline that brings one of these.
const UNWANTED: [Rule; 3] = [Rule::StrictCheck, Rule::MigrationRestarts, Rule::TightDeadline];

struct Designer<'a> {
    space: &'a Space,
    tester: Tester<'a>,
    required: Vec<Remedy>,
    /// The best at each size that was tried, for the kind of VM that is being tried.
    best_of_sizes: Vec<Candidate>,
}

/// If the group's check restarts VMs over and over in most runs: the first remedy that ends it.
/// A `max_unavailable` of 0 would only hide such a loop.
pub(super) fn loop_remedy(space: &Space, tester: Tester) -> Result<Option<Remedy>, Halt> {
    let loops = |setting| {
        let mut candidate = [Candidate::new(space, setting)];
        tester.extend(&mut candidate, FEWEST_NONZERO)?;
        Ok(2 * candidate[0].trial.tally.runs_with(Finding::FailureLoop) >= FEWEST_NONZERO)
    };
    if space.current.config.group.health_checks.is_empty() || !loops(space.current.clone())? {
        return Ok(None);
    }
    for remedy in remedy::against_a_loop(&space.current.config) {
        if is_ours(space, &remedy)
            && let Some(setting) = space.setting(slice::from_ref(&remedy), space.current.limits())
            && !loops(setting)?
        {
            return Ok(Some(remedy));
        }
    }
    Ok(None)
}

/// One that surely keeps the SLO and, before it, a smaller one that may. If none does, the nearest.
pub(super) fn designs(
    space: &Space,
    loop_remedy: Option<Remedy>,
    tester: Tester,
) -> Result<Vec<Vec<Remedy>>, Halt> {
    let mut designer = Designer { space, tester, required: Vec::new(), best_of_sizes: Vec::new() };
    designer.required = remedy::required(&space.scenario);
    designer.required.retain(|remedy| is_ours(space, remedy));
    if let Some(remedy) = loop_remedy {
        designer.required = remedy::with(&designer.required, &remedy);
    }
    let group = &space.current.config.group;
    let may_be_ordinary =
        group.preemptible && !group.stateful && is_ours(space, &Remedy::OrdinaryVms);

    let (mut designs, mut failed) = (Vec::new(), Vec::new());
    for kind in [None].into_iter().chain(may_be_ordinary.then_some(Some(Remedy::OrdinaryVms))) {
        let base: Vec<_> = designer.required.iter().cloned().chain(kind).collect();
        designer.find_smallest(&base)?;
        let mut found = std::mem::take(&mut designer.best_of_sizes);
        found.sort_by_key(|candidate| candidate.setting.config.group.size);
        if let Some(sure) = found.iter().position(|candidate| designer.does(candidate)) {
            let near = found[..sure].iter().find(|candidate| designer.may_do(candidate));
            for candidate in near.into_iter().chain([&found[sure]]) {
                designs.push(designer.pruned(candidate.clone())?);
            }
            // A few ordinary VMs may cost less than many preemptible ones, but only prices can tell.
            if !group.has_both_prices() {
                break;
            }
        }
        failed.extend(found);
    }
    if !designs.is_empty() {
        return Ok(designs);
    }
    if failed.is_empty() {
        return Ok(vec![Vec::new()]);
    }
    let mut failed = designer.worth_their_vms(failed)?;
    let nearest = designer.nearest(&mut failed)?;
    Ok(vec![designer.pruned(failed.swap_remove(nearest))?])
}

/// A key that the user varies takes only the values that were given.
fn is_ours(space: &Space, remedy: &Remedy) -> bool {
    let section = |key: &str| key.split('.').next().map(str::to_owned);
    let keys = remedy::assignments(&space.scenario, slice::from_ref(remedy));
    let is_requested =
        |key: &str| space.requested.iter().any(|it| section(&it.key) == section(key));
    !keys.iter().any(|(key, _)| key != "events" && is_requested(key))
}

impl Designer<'_> {
    /// Doubles the VMs that it adds until that is enough, and then halves the gap.
    fn find_smallest(&mut self, base: &[Remedy]) -> Result<(), Halt> {
        let group = &self.space.current.config.group;
        let may_grow = is_ours(self.space, &Remedy::Size(group.size + 1));
        let largest = if may_grow { remedy::largest_size(group) } else { group.size };
        let (mut too_few, mut enough) = (group.size, group.size);
        while !self.is_enough(base, enough)? {
            if enough == largest {
                return Ok(());
            }
            too_few = enough;
            enough = (enough + (enough - group.size).max(1)).min(largest);
        }
        while enough > too_few + 1 {
            let middle = too_few.midpoint(enough);
            if self.is_enough(base, middle)? { enough = middle } else { too_few = middle }
        }
        Ok(())
    }

    /// Adds each free remedy that helps, until the design does.
    fn is_enough(&mut self, base: &[Remedy], size: u32) -> Result<bool, Halt> {
        let grows = size > self.space.current.config.group.size;
        let mut design: Vec<_> =
            base.iter().cloned().chain(grows.then_some(Remedy::Size(size))).collect();
        let Some(mut best) = self.probe(&design)? else { return Ok(false) };
        for remedy in remedy::free(&self.space.scenario, size.max(best.setting.config.group.size)) {
            if self.does(&best) {
                break;
            }
            if design.contains(&remedy)
                || !is_ours(self.space, &remedy)
                || !can_help(&remedy, &best.trial)
            {
                continue;
            }
            let changed = remedy::with(&design, &remedy);
            if let Some(candidate) = self.probe(&changed)?
                && candidate.setting.config.group.size <= size.max(best.setting.config.group.size)
                && !brings_a_warning(&candidate, &best)
                && (self.does(&candidate) || is_nearer(&candidate.trial, &best.trial))
            {
                (design, best) = (changed, candidate);
            }
        }
        let does = self.does(&best);
        self.best_of_sizes.push(best);
        Ok(does)
    }

    /// The design with the best of a few limits, on as few runs as it takes to place it.
    fn probe(&self, design: &[Remedy]) -> Result<Option<Candidate>, Halt> {
        let (space, judge) = (self.space, self.tester.judge);
        let settings = space.probes(design).into_iter();
        let mut candidates: Vec<_> =
            settings.map(|setting| Candidate::new(space, setting)).collect();
        // They are harmless as this design goes, which may avoid less than another.
        candidates.iter_mut().for_each(|candidate| candidate.trial.role.is_harmful = false);
        let (mut runs, mut done) = (FEWEST_NONZERO, Vec::new());
        while !candidates.is_empty() {
            self.tester.extend(&mut candidates, runs)?;
            let most =
                affordable(BUDGET, trials(&candidates)).max(judge.runs_to_prove().unwrap_or(0));
            let most = most.min(search::runs(space, judge));
            let is_over = runs >= most || candidates.iter().any(|candidate| self.does(candidate));
            done.extend(
                candidates
                    .extract_if(.., |it| is_over || judge.standing(&it.trial) == Standing::Above),
            );
            runs = most.min(2 * runs);
        }
        done.iter().for_each(|candidate| self.tester.record(space, candidate));
        let order = |it: &Candidate| {
            let runs = it.trial.runs();
            let is_slow = !judge.fits_rollout(&it.trial);
            (!self.does(it), is_slow, runs.misses().share, runs.mean(Measure::HARM.of))
        };
        Ok(done
            .into_iter()
            .reduce(|best, next| if order(&next) < order(&best) { next } else { best }))
    }

    /// Its design, without the remedies that make no difference that matters.
    fn pruned(&self, mut best: Candidate) -> Result<Vec<Remedy>, Halt> {
        let mut design = best.setting.design.clone();
        design.retain(|remedy| !matches!(remedy, Remedy::Varied(_)));
        for remedy in design.clone().into_iter().rev() {
            if matches!(remedy, Remedy::Size(_) | Remedy::OrdinaryVms)
                || self.required.contains(&remedy)
            {
                continue;
            }
            let mut simpler = design.clone();
            simpler.retain(|other| *other != remedy);
            simpler.extend(
                self.required
                    .iter()
                    .filter(|it| discriminant(*it) == discriminant(&remedy))
                    .cloned(),
            );
            let Some(candidate) = self.probe(&simpler)? else { continue };
            let is_as_good = match (self.does(&best), self.may_do(&best)) {
                (true, _) => self.does(&candidate),
                (_, true) => self.may_do(&candidate) && !is_nearer(&best.trial, &candidate.trial),
                _ => self.nearest(&mut [candidate.clone(), best.clone()])? == 0,
            };
            if is_as_good {
                (design, best) = (simpler, candidate);
            }
        }
        Ok(design)
    }

    /// Of designs that all fall short. Once one keeps the SLO in most runs, a larger one must divide
    /// the misses by more than it multiplies the VMs.
    fn worth_their_vms(&self, mut candidates: Vec<Candidate>) -> Result<Vec<Candidate>, Halt> {
        self.run_alike(&mut candidates)?;
        let standing = |it: &Candidate| {
            let serious = harm::serious(&it.setting.config).count();
            (f64::from(it.setting.config.group.size), it.trial.runs().misses().share, serious)
        };
        let all = Vec::from_iter(candidates.iter().map(standing));
        candidates.retain(|candidate| {
            let (size, misses, serious) = standing(candidate);
            !all.iter().any(|&(smaller, its_misses, its_serious)| {
                smaller < size
                    && its_serious <= serious
                    && its_misses < 0.5
                    && its_misses * smaller <= misses * size
            })
        });
        Ok(candidates)
    }

    /// Brings them to the same number of runs.
    fn run_alike(&self, candidates: &mut [Candidate]) -> Result<(), Halt> {
        let most = search::runs(self.space, self.tester.judge);
        let runs = affordable(BUDGET, trials(candidates)).min(most);
        let all = candidates.iter_mut().map(|candidate| &mut candidate.trial);
        self.tester.runner.extend(all.collect(), runs)
    }

    /// The first that no other beats by enough to matter, of those with the fewest serious findings.
    fn nearest(&self, candidates: &mut [Candidate]) -> Result<usize, Halt> {
        let judge = self.tester.judge;
        self.run_alike(candidates)?;
        let share = |it: &Candidate| it.trial.runs().misses().share;
        let serious = |it: &Candidate| harm::serious(&it.setting.config).count();
        let fewest = candidates.iter().map(serious).min().unwrap_or(0);
        candidates.iter_mut().for_each(|it| it.trial.role.is_harmful = serious(it) > fewest);
        let places: Vec<Elimination> = judge.places_if(&trials(candidates), &|index| {
            self.may_do(&candidates[index]) && share(&candidates[index]) <= judge.goal.max_miss
        });
        Ok(first_tied(&places))
    }

    fn does(&self, candidate: &Candidate) -> bool {
        self.may_do(candidate) && self.tester.judge.standing(&candidate.trial) == Standing::Below
    }

    fn may_do(&self, Candidate { setting, trial }: &Candidate) -> bool {
        let judge = self.tester.judge;
        judge.standing(trial) != Standing::Above
            && judge.fits_rollout(trial)
            && harm::serious(&setting.config).next().is_none()
    }
}

/// Whether the remedy touches a cause of the harm that this trial has had, or may end a serious
/// finding.
fn can_help(remedy: &Remedy, Trial { config, tally, .. }: &Trial) -> bool {
    let strikes_one_zone = |source| {
        let mut events = config.events.iter().filter(|it| Source::from(it.item) == source);
        events.any(|event| event.kind.zone().is_some())
    };
    let is_touched = |(source, stage)| match remedy {
        Remedy::Zones(_) => strikes_one_zone(source),
        // An overload is charged to whatever began it, so any cause may hide one.
        Remedy::MaxSize(_) => true,
        // Whatever empties a zone loses its traffic.
        Remedy::AnyZone => true,
        _ => stage != Stage::Waiting(Hold::ZoneOutage),
    };
    tally.causes.charged().any(is_touched) || harm::serious(config).next().is_some()
}

fn brings_a_warning(new: &Candidate, old: &Candidate) -> bool {
    let [new, old] = [new, old].map(|it| lint::findings(&it.setting.config, true));
    new.iter().any(|it| UNWANTED.contains(&it.rule) && old.iter().all(|old| old.rule != it.rule))
}

/// On the runs that both have made, taken at their word: it misses less or, if as often, is down
/// for less.
pub(super) fn is_nearer(trial: &Trial, other: &Trial) -> bool {
    let (mut misses, mut seconds) = (0, 0.0);
    for (run, other) in trial.runs().beside(other.runs()) {
        misses += i64::from(run.missed) - i64::from(other.missed);
        seconds += run.harm_s() + run.lost_s - other.harm_s() - other.lost_s;
    }
    (misses, seconds) < (0, 0.0)
}
