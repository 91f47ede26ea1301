//! A search whose result has been confirmed, and its figures.

use std::cmp::Ordering::Greater;

use serde_json::{Map, Value};

use super::Request;
use super::confirm::{ATTEMPTS, Fresh, confidence};
use super::race::{Id, Racer, TODAY};
use super::search::Search;
use super::space::Space;
use super::steps::{current_value, way_to};
use crate::change::LIMITS;
use crate::decide::summary::{Elimination, Standing};
use crate::decide::tuning::{Cheaper, Figures, Finalist, Harm, Stage, Tried, value_of};
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Progress, Tally};
use crate::lint::{self, Severity};

/// After a setting is refuted, the search asks for this share of the misses that it allowed.
const CAUTION: f64 = 0.75;
/// A setting that misses less than this share of the limit gets a second, longer confirmation.
const PROMISING: f64 = 0.9;

pub(super) struct Answer<'a> {
    pub racer: Racer<'a>,
    pub fresh: Fresh,
    pub best: Id,
    /// The settings between today's and the best.
    pub way: Vec<Id>,
    cheaper: Option<Id>,
    dearer: Option<Id>,
}

impl<'a> Answer<'a> {
    pub fn find(
        space: &'a Space,
        request: &Request,
        progress: &'a dyn Progress,
    ) -> Result<Self, Halt> {
        let (mut racer, max_miss) =
            (Racer::new(space, request.goal, progress), request.goal.max_miss);
        let mut seen = 0.0;
        for attempt in 1.. {
            (request.announce)("searching");
            let mut search = Search::new(&mut racer);
            let found = search.run()?;
            let may_save = (found == TODAY || request.cheapest)
                && (space.states_slo || !space.requested.is_empty());
            let cheapest = if may_save { search.cheapen(found)? } else { found };
            let mut best = if request.cheapest { cheapest } else { found };
            let dearer = search
                .one_more(best)
                .filter(|id| ![best, *id].contains(&TODAY) && racer.keeps_slo(best));
            let way = way_to(&mut racer, best)?;

            (request.announce)("confirming");
            let others = Vec::from_iter([TODAY].into_iter().chain(dearer).chain(way.clone()));
            let seed = space.today.seed().wrapping_add(attempt);
            let fresh =
                Fresh::run(&racer, (&[best, cheapest], &others), (seed, max_miss, seen), progress)?;
            // Today's setting is not left merely because these runs cannot place it.
            let holds = |id| match id {
                TODAY => fresh.misses(id).share <= max_miss,
                _ => fresh.standing(id) == Standing::Below,
            };
            let refuted =
                [best, cheapest].into_iter().find(|id| racer.keeps_slo(*id) && !holds(*id));
            if let Some(id) = refuted.filter(|_| attempt < ATTEMPTS) {
                // Runs that were only too few to place it say how many it takes.
                let share = fresh.misses(id).share;
                if attempt == 1 && share < PROMISING * max_miss {
                    seen = share;
                    continue;
                }
                racer.trials[id].is_refuted = true;
                racer.goal.max_miss *= if id == TODAY { 1.0 } else { CAUTION };
                continue;
            }
            let is_repair = racer.trials[best].serious < racer.trials[TODAY].serious && holds(best);
            if best == found && racer.order.is_worse(&fresh.pairings[&[best, TODAY]], !is_repair) {
                best = TODAY;
            }
            let cheaper = Some(cheapest).filter(|id| *id != found && *id != best && holds(*id));
            let way = if best == TODAY { Vec::new() } else { way };
            return Ok(Self { racer, fresh, best, way, cheaper, dearer });
        }
        unreachable!("the last attempt returns")
    }

    /// The finalists, the recommended one first.
    pub fn ids(&self) -> Vec<Id> {
        let others = [self.cheaper, self.dearer, Some(TODAY)].into_iter().flatten();
        [self.best].into_iter().chain(others.filter(|id| *id != self.best)).collect()
    }

    /// Each key in which a finalist differs, and the four limits, with today's value.
    fn today(&self) -> Map<String, Value> {
        let space = self.racer.space;
        let changed = self.ids().into_iter().flat_map(|id| self.changes(id)).map(|it| it.0);
        let requested = space.requested.iter().map(|axis| axis.key.clone());
        let keys = LIMITS.iter().map(|key| key.name.to_owned()).chain(changed).chain(requested);
        keys.map(|key| {
            (key.clone(), current_value(space, &key).map_or(Value::Null, |it| value_of(&it)))
        })
        .collect()
    }

    fn changes(&self, id: Id) -> Vec<(String, String)> {
        self.racer.trials[id].setting.design.assignments(&self.racer.space.today)
    }

    fn values(&self, id: Id) -> Map<String, Value> {
        self.changes(id).into_iter().map(|(key, value)| (key, value_of(&value))).collect()
    }

    pub fn finalists(&self, request: &Request) -> Vec<Finalist> {
        let (racer, fresh, today) = (&self.racer, &self.fresh, self.today());
        let is_whole = |id: Id| !racer.trials[id].is_hopeless();
        let finalist = |id: Id| {
            let (own, tally) = (&racer.trials[id].setting, &fresh.tallies[&id]);
            let assignments =
                self.changes(id).into_iter().map(|(key, value)| format!("{key}={value}"));
            let trace =
                (request.trace)(&Vec::from_iter(assignments.chain(own.slo.clone())), fresh.seed);
            let setup = Setup::new(own.config(), fresh.seed, tally.runs.count(), trace);
            let setup = if id == self.best { setup.with_needs(own.config()) } else { setup };
            let [against_current, against_recommended] = [TODAY, self.best].map(|other| {
                (is_whole(id) && is_whole(other))
                    .then(|| fresh.pairings[&[id, other]].difference(confidence()))
            });
            let missed_slo = tally.runs.misses();
            let remaining = lint::serious(&racer.trials[self.best].setting.scenario);
            let mut findings = lint::findings(&own.scenario).into_iter();
            Finalist {
                setting: today.clone().into_iter().chain(self.values(id)).collect(),
                current: id == TODAY,
                harm: findings
                    .find(|it| it.severity == Severity::Serious && !remaining.contains(&it.rule))
                    .map(Harm::Serious),
                place: self.place(id),
                standing: fresh.standing(id),
                miss_at_most: missed_slo.upper_bound(confidence()),
                against_current,
                against_recommended,
                figures: match is_whole(id) {
                    true => Figures::Whole(tally.clone().outcome(&setup).into()),
                    false => Figures::Stopped {
                        stopped_early: true,
                        missed_slo,
                        causes: tally.causes(&setup.events),
                    },
                },
                setup,
            }
        };
        self.ids().into_iter().map(finalist).collect()
    }

    /// Why a finalist is not the recommended one.
    fn place(&self, id: Id) -> Elimination {
        let records = [id, self.best].map(|id| self.fresh.record(&self.racer, id));
        match self.racer.order.compare(records, &self.fresh.pairings[&[id, self.best]]) {
            _ if Some(id) == self.cheaper => Elimination::Cheaper,
            Some((Greater, reason)) => reason,
            _ => Elimination::Tied,
        }
    }

    pub fn cheaper(&self) -> Option<Cheaper> {
        let id = self.cheaper?;
        let difference = self.fresh.pairings[&[id, TODAY]].difference(confidence());
        let saving = -difference.cost.unwrap_or(difference.vm_hours).mean;
        Some(Cheaper { setting: self.values(id), saving, missed_slo: self.fresh.misses(id) })
    }

    pub fn tried(&self) -> Vec<Tried> {
        let row = |stage, id: Id, tally: &Tally, is_whole: bool| Tried {
            stage,
            target: self.racer.space.today.config().slo.target,
            changes: self.changes(id),
            missed_slo: tally.runs.misses(),
            metrics: is_whole.then(|| tally.metrics()),
        };
        let trials = self.racer.trials.iter().enumerate().filter(|it| it.1.runs().count() > 0);
        let searched = trials.map(|(id, it)| row(Stage::Search, id, &it.tally, it.cut_short == 0));
        let confirmed = self.fresh.tallies.iter().map(|(&id, tally)| {
            row(Stage::Confirmation, id, tally, !self.racer.trials[id].is_hopeless())
        });
        searched.chain(confirmed).collect()
    }
}
