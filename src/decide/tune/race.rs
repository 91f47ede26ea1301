//! The one racing loop. Every setting keeps its runs, so none is simulated twice.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::order::{NEGLIGIBLE_COST, Order, Record, cost, cost_order};
use super::space::{Setting, Space};
use crate::decide::gate::{runs_to_place, standing};
use crate::decide::pairing::Pairing;
use crate::decide::summary::{Elimination, Standing};
use crate::decide::{Goal, forecast};
use crate::experiment::summary::{ListedEvent, Setup};
use crate::experiment::{
    Halt, Job, Progress, Rates, Run, RunStore, Tally, leading_events, simulate,
};
use crate::lint;
use crate::metrics::{Detail, Figures};
use crate::model::Config;
use crate::model::time::HOUR;
use crate::stats::FEWEST_NONZERO;

/// Of a standing in the search, which looks at each setting several times.
const CONFIDENCE: f64 = 0.98;
/// A setting that shows no gain is dropped after this many runs, or once the leader has missed the
/// SLO this often.
const FAIR_TRIAL: u64 = 120;
const FAIR_MISSES: f64 = 12.0;
/// A gain that so many misses have not shown is too small to look for.
const ENOUGH_MISSES: f64 = 60.0;
/// The most runs to tell settings apart, whatever the scenario asks for. It bounds memory.
const MOST_TO_COMPARE: u64 = 2_000;
/// A setting that is near the limit may get this many times as many.
const MORE_TO_PLACE: u64 = 4;

/// A run with fewer events is made whole, since stopping it would save little and lose its means.
const LIGHT_RUN: f64 = 20_000.0;
const VERY_HEAVY_RUN: f64 = 200_000.0;
/// So many runs in a row that all spend several budgets rule a setting out.
const SCREENING_RUNS: u64 = 4;

/// The events after which a search stops refining, for each thousand of `runs`.
const MOST_WORK: u64 = 200_000_000;

/// A place in `Racer::trials`.
pub(super) type Id = usize;
/// The current setting.
pub(super) const TODAY: Id = 0;

pub(super) struct Trial {
    pub setting: Setting,
    /// Its metrics hold only if no run was cut short.
    pub tally: Tally,
    pub cut_short: u64,
    /// Of all its runs, as if each had gone on to its end at the same pace.
    events: f64,
    /// None until its first runs are made.
    pub is_heavy: Option<bool>,
    against_today: Pairing,
    pub serious: usize,
    /// Fresh runs did not bear out that it keeps the SLO.
    pub is_refuted: bool,
}

pub(super) struct Racer<'a> {
    pub space: &'a Space,
    pub goal: Goal,
    pub order: Order,
    /// Whether a setting may be worse than today's, to save money.
    pub is_saving: bool,
    pub trials: Vec<Trial>,
    /// The events of all its runs.
    work: u64,
    progress: &'a dyn Progress,
}

impl Trial {
    pub fn runs(&self) -> &RunStore {
        &self.tally.runs
    }

    /// All its first runs were cut short, so it gets no more. Today's setting is reported, so it
    /// gets more of them than the others.
    pub fn is_hopeless(&self) -> bool {
        let fewest = if self.setting.design.is_empty() { FEWEST_NONZERO } else { SCREENING_RUNS };
        self.is_heavy == Some(true)
            && self.cut_short >= fewest
            && self.cut_short == self.runs().count()
    }
}

impl<'a> Racer<'a> {
    pub fn new(space: &'a Space, goal: Goal, progress: &'a dyn Progress) -> Self {
        let today = Setup::new(space.today.config(), 0, 0, String::new());
        let order = Order {
            tolerance_s: goal.tolerance_s,
            budget_s: today.allowed_downtime_s(),
            max_miss: goal.max_miss,
            counts_lost_traffic: today.counts_lost_traffic(),
        };
        let mut racer =
            Self { space, goal, order, is_saving: false, trials: Vec::new(), work: 0, progress };
        racer.enter(space.current());
        racer
    }

    pub fn enter(&mut self, setting: Setting) -> Id {
        let known = self.trials.iter().position(|it| it.setting.design == setting.design);
        known.unwrap_or_else(|| {
            let (tally, serious) =
                (Tally::full(setting.config()), lint::serious(&setting.scenario).len());
            self.trials.push(Trial {
                setting,
                tally,
                cut_short: 0,
                events: 0.0,
                is_heavy: None,
                against_today: Pairing::default(),
                serious,
                is_refuted: false,
            });
            self.trials.len() - 1
        })
    }

    /// The runs that it takes to tell settings apart, and to place one that is near the limit.
    pub fn most_runs(&self) -> [u64; 2] {
        let to_prove = forecast(runs_to_place(0.0, self.goal.max_miss, CONFIDENCE));
        let to_prove = to_prove.filter(|runs| *runs <= 10 * MOST_TO_COMPARE).unwrap_or(0);
        let runs = self.space.today.runs().min(MOST_TO_COMPARE).max(to_prove).max(FEWEST_NONZERO);
        [runs, MORE_TO_PLACE * runs]
    }

    /// The best of `incumbent` and the challengers, or the least disruptive of those that are tied.
    /// The runs double, and after each round those that cannot win leave.
    pub fn race(
        &mut self,
        incumbent: Option<Id>,
        challengers: impl IntoIterator<Item = Setting>,
    ) -> Result<Option<Id>, Halt> {
        let mut field =
            Vec::from_iter(challengers.into_iter().map(|it| self.enter(it)).chain(incumbent));
        field.sort_by_key(|id| (self.space.disruption(&self.trials[*id].setting), *id));
        field.dedup();
        let mut winner = None;
        for runs in rounds(self.most_runs()) {
            self.extend(&field, runs)?;
            self.extend(&[TODAY], runs.min(FAIR_TRIAL))?;
            let records = Vec::from_iter(field.iter().map(|id| (*id, self.record(*id))));
            let is_ahead = |a: &(Id, Record), b: &(Id, Record)| {
                matches!(self.order.compare([a.1, b.1], &self.pairing(a.0, b.0)), Some((Less, _)))
            };
            let leader =
                records.iter().reduce(|best, it| if is_ahead(it, best) { it } else { best });
            let Some(&leader) = leader else { break };
            let stays =
                |it: &&(Id, Record)| it.0 == leader.0 || self.may_yet_win(**it, leader, runs);
            (winner, field) =
                (Some(leader.0), records.iter().filter(stays).map(|it| it.0).collect());
            if field.len() == 1 && self.standing(leader.0) != Standing::Unclear {
                break;
            }
        }
        Ok(winner)
    }

    /// `race`, between settings that have been entered.
    pub fn challenge(
        &mut self,
        best: Id,
        rivals: impl IntoIterator<Item = Id>,
    ) -> Result<Id, Halt> {
        let rivals = Vec::from_iter(rivals.into_iter().map(|id| self.trials[id].setting.clone()));
        Ok(self.race(Some(best), rivals)?.unwrap_or(best))
    }

    /// What puts one of the two ahead, if anything does.
    pub fn reason(&self, a: Id, b: Id) -> Option<Elimination> {
        Some(self.order.compare([a, b].map(|id| self.record(id)), &self.pairing(a, b))?.1)
    }

    fn may_yet_win(
        &self,
        (id, own): (Id, Record),
        (leader, best): (Id, Record),
        runs: u64,
    ) -> bool {
        let pairing = self.pairing(id, leader);
        let price = cost_order(cost([own, best], &pairing));
        let is_near = self.standing(id) == Standing::Unclear && !self.trials[id].is_refuted;
        let misses = best.misses.share * runs as f64;
        let is_open = runs < self.most_runs()[0]
            && misses < ENOUGH_MISSES
            && !self.is_ruled_out(id)
            && !self.is_spent();
        let is_untried = runs < FAIR_TRIAL && misses < FAIR_MISSES;
        let is_promising = is_open && (is_untried || self.order.seems_ahead([own, best], &pairing));
        // Until one is shown to keep the SLO, any that is near the limit may be the one that does.
        let is_hope = is_near && self.standing(leader) == Standing::Above;
        // Quota is not to be asked for merely because one setting has had more runs than another.
        let saves_quota = own.spare_vms < best.spare_vms
            && self.order.often([own, best], &pairing.misses) != Greater;
        match self.order.compare([own, best], &pairing) {
            Some((Greater, Elimination::NotBelowLimit)) => {
                is_near && (price == Less || price == Equal && (is_open || saves_quota))
            }
            Some((Greater, Elimination::CostsMore)) if !best.keeps_slo => {
                is_hope || is_near && is_open || is_promising
            }
            Some((Greater, _)) => {
                is_near && price == Less && own.serious <= best.serious && !own.is_worse_than_today
            }
            _ => is_hope || is_promising,
        }
    }

    /// Brings each up to `runs`.
    pub fn extend(&mut self, ids: &[Id], runs: u64) -> Result<(), Halt> {
        for first in [SCREENING_RUNS, 3 * SCREENING_RUNS, FEWEST_NONZERO] {
            self.simulate(ids, runs.min(first))?;
            for &id in ids {
                self.weigh(id)?;
            }
        }
        self.simulate(ids, runs)?;
        for id in 0..self.trials.len() {
            let mut pairing = std::mem::take(&mut self.trials[id].against_today);
            pairing.catch_up(self.trials[id].runs(), self.trials[TODAY].runs());
            self.trials[id].against_today = pairing;
        }
        Ok(())
    }

    /// Decides from its first runs whether a setting's runs are to be stopped early.
    fn weigh(&mut self, id: Id) -> Result<(), Halt> {
        let is_overloaded = self.trials[TODAY].is_hopeless();
        let (trial, seed) = (&mut self.trials[id], self.space.today.seed());
        let runs = trial.runs().count();
        if trial.is_heavy.is_some() || runs < FEWEST_NONZERO && trial.cut_short < runs {
            return Ok(());
        }
        let mut is_heavy =
            trial.events > LIGHT_RUN * runs as f64 || is_overloaded && trial.cut_short == runs;
        // An overload may be quiet until the run is stopped, so only a whole one can tell.
        let stopped = (0..).zip(trial.runs().iter()).find(|(_, run)| run.is_cut_short);
        if let Some((run, _)) = stopped.filter(|_| !is_heavy) {
            let config = trial.setting.config();
            simulate(&[Job::new(config, seed, run..run + 1)], self.progress, |_, row| {
                is_heavy = work_of(&row, config) as f64 > LIGHT_RUN
            })?;
        }
        trial.is_heavy = Some(is_heavy);
        if !is_heavy && std::mem::take(&mut trial.cut_short) > 0 {
            trial.tally = Tally::full(trial.setting.config());
        }
        Ok(())
    }

    fn simulate(&mut self, ids: &[Id], runs: u64) -> Result<(), Halt> {
        let seed = self.space.today.seed();
        let (mut jobs, mut sinks) = (Vec::new(), Vec::new());
        let needs_runs =
            |id: &Id| !self.is_ruled_out(*id) && self.trials[*id].runs().count() < runs;
        let ids = Vec::from_iter(ids.iter().copied().filter(needs_runs));
        let wanted = self.trials.iter_mut().enumerate().filter(|(id, _)| ids.contains(id));
        for (_, Trial { setting, tally, cut_short, events, is_heavy, .. }) in wanted {
            let detail = if *is_heavy == Some(false) { Detail::Causes } else { Detail::Search };
            jobs.push(Job { detail, ..Job::new(setting.config(), seed, tally.runs.count()..runs) });
            sinks.push((tally, cut_short, events));
        }
        simulate(&jobs, self.progress, |index, row| {
            let ((tally, cut_short, events), config) = (&mut sinks[index], jobs[index].config);
            let vm_hours = f64::from(config.group.size) * config.duration as f64 / HOUR as f64;
            let (work, spent) = (work_of(&row, config), row.vm_hours + row.missing_vm_hours);
            let pace = if row.is_cut_short { vm_hours / spent } else { 1.0 };
            tally.add(&row);
            self.work += work;
            **cut_short += u64::from(row.is_cut_short);
            **events += work as f64 * pace.max(1.0);
        })
    }

    /// Whether a setting gets no more runs, as they would be very heavy and it misses too often.
    pub fn is_ruled_out(&self, id: Id) -> bool {
        let (trial, runs) = (&self.trials[id], self.trials[id].runs().count());
        let is_costly = id != TODAY && trial.events > VERY_HEAVY_RUN * runs as f64;
        trial.is_hopeless() || is_costly && self.standing(id) == Standing::Above
    }

    /// Whether the outages of a group that it needs do the most harm. VMs are no answer to those.
    pub fn suffers_from_a_need(&self, id: Id) -> bool {
        let (trial, config) = (&self.trials[id], self.trials[id].setting.config());
        let events = ListedEvent::all(config);
        let leading =
            leading_events(config.slo.requests_alone, &events, &trial.tally.causes(&events));
        config.needs().any(|(event, _)| event.label.name.as_deref() == leading)
    }

    pub fn is_spent(&self) -> bool {
        self.work > MOST_WORK * (self.space.today.runs() / 1_000).max(1)
    }

    pub fn pairing(&self, a: Id, b: Id) -> Pairing {
        Pairing::of(self.trials[a].runs(), self.trials[b].runs())
    }

    fn standing(&self, id: Id) -> Standing {
        standing(self.trials[id].runs().misses(), self.goal.max_miss, CONFIDENCE)
    }

    /// One that all its runs could not place is taken at its word.
    pub fn keeps_slo(&self, id: Id) -> bool {
        let (trial, misses) = (&self.trials[id], self.trials[id].runs().misses());
        let is_hopeful = misses.runs >= self.most_runs()[1] && misses.share <= self.goal.max_miss;
        !trial.is_refuted && (is_hopeful || self.standing(id) == Standing::Below)
    }

    pub fn record(&self, id: Id) -> Record {
        let (trial, keeps_slo) = (&self.trials[id], self.keeps_slo(id));
        let (runs, config, today) =
            (trial.runs(), trial.setting.config(), self.space.today.config());
        let whole = || runs.iter().filter(|run| !run.is_cut_short);
        let charge = match whole().count() {
            0 => Rates::of(config).charge_of(config.group.size),
            count => whole().map(|run| run.charge).sum::<f64>() / count as f64,
        };
        // To end a serious finding, a setting may spend more of a budget that it keeps.
        let counts_harm = !(keeps_slo && trial.serious < self.trials[TODAY].serious);
        let against_today = &trial.against_today;
        let is_worse = !self.is_saving && self.order.is_worse(against_today, counts_harm);
        let extra = if against_today.charge.count() > 0 {
            against_today.charge.mean()
        } else {
            charge - Rates::of(today).charge_of(today.group.size)
        };
        Record {
            is_worse_than_today: is_worse,
            is_dearer_than_today: extra > NEGLIGIBLE_COST * charge,
            serious: trial.serious,
            fits_rollout: self.goal.fits_rollout(&trial.tally),
            keeps_slo,
            spare_vms: self.space.spare_vms(&trial.setting),
            misses: runs.misses(),
            harm_s: runs.mean(Run::harm_s),
            lost_s: runs.mean(|run| run.lost_s),
            charge,
        }
    }
}

/// The runs of each round. They double up to `most`, and one round has just `pause`.
pub(super) fn rounds([pause, most]: [u64; 2]) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(FEWEST_NONZERO), move |&runs| {
        (runs < most).then(|| (2 * runs).min(if runs < pause { pause } else { most }))
    })
}

/// In events. Under a load, a verdict moves the traffic of other VMs, which takes as long as many.
fn work_of(row: &Figures, config: &Config) -> u64 {
    const EVENTS_IN_A_VERDICT: u64 = 10;
    row.events + if config.load.is_some() { EVENTS_IN_A_VERDICT * row.verdicts } else { 0 }
}
