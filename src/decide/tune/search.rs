//! The search, step by step. Each step takes the best setting so far, and gives one no worse.

use super::moves;
use super::order::chance;
use super::race::{Id, Racer, TODAY};
use super::space::Setting;
use crate::change::*;
use crate::decide::summary::Elimination::{CostsMore, Harmful, MoreStalls};
use crate::experiment::{Halt, Rates};
use crate::lint;
use crate::metrics::Finding;
use crate::model::time::DAY;
use crate::model::{MinServing, Status};
use crate::stats::FEWEST_NONZERO;

pub(super) struct Search<'a, 'b> {
    racer: &'b mut Racer<'a>,
    /// What ends a loop of restarts. A `max_unavailable` of 0 would only hide one, so it stays.
    loop_remedy: Design,
    /// The serious findings that no fix ends.
    unavoidable: usize,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(racer: &'b mut Racer<'a>) -> Self {
        Self { racer, loop_remedy: Design::default(), unavoidable: 0 }
    }

    /// The cheapest change that keeps the SLO or, if none does, the one that comes nearest.
    pub fn run(&mut self) -> Result<Id, Halt> {
        let repaired = self.repair()?;
        if repaired == TODAY && self.is_done(TODAY) {
            return Ok(TODAY);
        }
        let improved =
            if self.lacks_capacity(repaired) { repaired } else { self.try_neighbours(repaired)? };
        let grown =
            if self.racer.suffers_from_a_need(improved) { improved } else { self.grow(improved)? };
        let pruned = self.prune(grown)?;
        self.racer.challenge(pruned, self.loop_remedy.is_empty().then_some(TODAY))
    }

    /// Makes the fix of each serious finding, in every combination of `--vary`.
    fn repair(&mut self) -> Result<Id, Halt> {
        let space = self.racer.space;
        self.racer.challenge(TODAY, [])?;
        let fixed = space.repaired(&Design::default()).filter(|it| space.objection(it).is_none());
        let fixed = fixed.unwrap_or(space.current());
        self.unavoidable = lint::serious(&fixed.scenario).len();
        let mut bare = fixed.design.clone();
        bare.changes.retain(|it| !LIMITS.contains(&it.key));
        if let Some(bare) = space.setting(&bare)
            && self.loops(bare.clone())?
        {
            for remedy in
                moves::against_a_loop(&bare.scenario).into_iter().filter(|it| space.may_make(it))
            {
                if let Some(setting) = space.setting(&bare.design.clone().and(&remedy))
                    && !self.loops(setting)?
                {
                    self.loop_remedy = remedy;
                    break;
                }
            }
        }
        let stays = fixed.design.is_empty() && self.loop_remedy.is_empty() && self.is_done(TODAY);
        let starts = self.combinations(&self.loop_remedy.clone());
        Ok(self.racer.race(stays.then_some(TODAY), starts)?.unwrap_or(TODAY))
    }

    /// Takes the best change that adds no VM, until the SLO is kept with room to spare. The limits
    /// are tried first.
    fn try_neighbours(&mut self, start: Id) -> Result<Id, Halt> {
        self.repeat(start, |search, best| {
            if search.has_room(best) {
                return Ok(best);
            }
            let best = search.best_move(best, moves::limits(search.setting(best).config()))?;
            if search.has_room(best) {
                return Ok(best);
            }
            let trial = &search.racer.trials[best];
            let stages = Vec::from_iter(trial.tally.causes.charged().map(|(_, stage)| stage));
            search.best_move(best, moves::free(&trial.setting, &stages))
        })
    }

    /// Climbs each key that costs until it is enough, and takes the cheapest. Ordinary VMs get a
    /// climb of their own, since a few of them may cost less than many preemptible ones.
    fn grow(&mut self, start: Id) -> Result<Id, Halt> {
        let best = self.climb_all(start)?;
        let (space, ordinary) =
            (self.racer.space, self.loop_remedy.clone().with(&PREEMPTIBLE, Value::Flag(false)));
        let config = space.today.config();
        let is_preempted = config.duration >= DAY
            || config.events.iter().any(|it| it.kind.needs_preemptible_vms());
        let may_switch = config.group.preemptible && is_preempted && space.may_change(&PREEMPTIBLE);
        let mut starts = if may_switch { self.combinations(&ordinary) } else { Vec::new() };
        let to_beat =
            if self.is_done(best) { self.racer.record(best).charge } else { f64::INFINITY };
        starts
            .retain(|it| Rates::of(it.config()).charge_of(it.config().target_range()[0]) < to_beat);
        let Some(ordinary) = self.racer.race(None, starts)? else { return Ok(best) };
        let ordinary = self.try_neighbours(ordinary)?;
        let ordinary = self.climb_all(ordinary)?;
        self.racer.challenge(best, [ordinary])
    }

    /// Takes back what is not needed, and sets the limits to their best values.
    fn prune(&mut self, mut best: Id) -> Result<Id, Halt> {
        let space = self.racer.space;
        for Change { key, .. } in self.setting(best).design.changes.clone() {
            let values = self.dearer(key, TODAY, true);
            best = self.descend(best, key, &values)?;
        }
        if !space.requested.is_empty() {
            best = self.vary(best)?;
        }
        best = self.polish(best)?;
        let parts = moves::parts(&self.setting(best).design, space.today.config());
        for part in
            parts.iter().rev().filter(|part| space.may_make(part) && part.verbatim.is_empty())
        {
            let mut design = self.setting(best).design.clone();
            design.changes.retain(|it| part.get(it.key).is_none() || LIMITS.contains(&it.key));
            if let Some(simpler) = space.allowed(&design.and(&self.loop_remedy)) {
                let simpler = self.racer.enter(simpler);
                if self.is_as_good(simpler, best)? {
                    best = simpler;
                }
            }
        }
        let design = &self.setting(best).design;
        if design.is_empty() { Ok(best) } else { self.polish(best) }
    }

    /// The cheapest setting that keeps the SLO, however much worse than `best` it is. It brings no
    /// new warning, since the runs may lack the fault that the warning is about.
    pub fn cheapen(&mut self, mut best: Id) -> Result<Id, Halt> {
        let (config, start) = (self.racer.space.today.config(), best);
        let slo = config.slo;
        // A share of a smaller target would be a smaller promise.
        let is_share = matches!(slo.min_serving, MinServing::Share(_))
            && config.target_moves()
            && slo.requests.is_none();
        if config.group.stateful
            || slo.min_serving == MinServing::Majority
            || is_share
            || !self.is_done(best)
        {
            return Ok(best);
        }
        self.racer.is_saving = true;
        best = self.vary(best)?;
        let warnings = lint::broken_rules(&self.setting(best).scenario);
        for key in
            [&SIZE, &MIN_ZONE_SIZE, &CPU_TARGET].into_iter().filter(|_| self.racer.space.states_slo)
        {
            let mut values = moves::ladder(key, &self.setting(best).scenario);
            let is_sound = |it: &Setting| {
                lint::broken_rules(&it.scenario).iter().all(|rule| warnings.contains(rule))
            };
            let now = (key.read)(self.setting(best).config());
            values.retain(|value| {
                Some(value) == now.as_ref() || self.variants(best, key, value).iter().any(is_sound)
            });
            best = self.descend(best, key, &values)?;
        }
        let saves = self.racer.reason(best, start) == Some(CostsMore);
        let best = if saves { self.polish(best)? } else { start };
        self.racer.is_saving = false;
        Ok(best)
    }

    /// The next dearer setting, for the reader to weigh.
    pub fn one_more(&mut self, best: Id) -> Option<Id> {
        let next = |key: &'static Key| {
            self.moved(best, &Design::of(key, self.dearer(key, best, false).first()?.clone()))
        };
        let can_gain = !self.racer.order.is_flawless(self.racer.record(best));
        let setting = [&SIZE, &MIN_ZONE_SIZE].into_iter().find_map(next).filter(|_| can_gain)?;
        Some(self.racer.enter(setting))
    }

    fn climb_all(&mut self, start: Id) -> Result<Id, Halt> {
        let space = self.racer.space;
        let climbs =
            |key: &&Key| key.tuned.costs() && **key != PREEMPTIBLE && space.may_change(key);
        let keys = || KEYS.iter().copied().filter(climbs);
        let best = self.repeat(start, |search, best| {
            if search.is_done(best) {
                return Ok(best);
            }
            let climbed: Result<Vec<_>, _> = keys().map(|key| search.climb(best, key)).collect();
            let next = search.racer.challenge(best, climbed?)?;
            search.try_neighbours(next)
        })?;
        if self.is_done(best) || self.racer.is_spent() {
            return Ok(best);
        }
        // What no key does alone, all of them may do together.
        let tops = keys().filter_map(|key| Some((key, self.dearer(key, best, false).pop()?)));
        let Some(top) = self.racer.race(None, self.moved(best, &tops.collect()))? else {
            return Ok(best);
        };
        let top = self.try_neighbours(top)?;
        Ok(if self.is_done(top) { top } else { best })
    }

    /// Doubles the step until it is enough. If no value is, the one that is most worth its cost.
    fn climb(&mut self, start: Id, key: &'static Key) -> Result<Id, Halt> {
        let (values, mut probes) = (self.dearer(key, start, false), Vec::new());
        let places =
            (0..).map(|power| (1 << power) - 1).take_while(|place| place + 1 < values.len());
        let mut lowest = 0;
        for place in places.chain(values.len().checked_sub(1)) {
            let Some(probe) = self.probe(start, key, &values[place])? else { continue };
            if self.is_done(probe) {
                return self.descend(probe, key, &values[lowest..]);
            }
            lowest = place;
            probes.push(probe);
            // It is no use to go on if even the safest value saves no run.
            if place == 1
                && let Some(top) = self.probe(start, key, &values[values.len() - 1])?
            {
                let misses = self.racer.pairing(top, start).misses;
                if misses.wins <= misses.losses && !self.is_done(top) {
                    break;
                }
            }
        }
        self.racer.challenge(start, probes)
    }

    /// The best variant with this value, if any is allowed.
    fn probe(&mut self, from: Id, key: &'static Key, value: &Value) -> Result<Option<Id>, Halt> {
        self.racer.race(None, self.variants(from, key, value))
    }

    /// Halves the gap to the first of `values` at which free changes are enough.
    fn descend(&mut self, mut best: Id, key: &'static Key, values: &[Value]) -> Result<Id, Halt> {
        let now = (key.read)(self.setting(best).config());
        let (mut low, mut high) =
            (0, values.iter().position(|it| Some(it) == now.as_ref()).unwrap_or(0));
        while low < high && self.is_done(best) {
            let middle = (low + high) / 2;
            let mut probe = self.probe(best, key, &values[middle])?;
            if let Some(short) = probe.filter(|it| !self.is_done(*it) && middle + 1 == high)
                && !self.racer.is_saving
                && self.racer.trials[short].is_heavy == Some(false)
            {
                probe = Some(self.try_neighbours(short)?);
            }
            // A saving that fails only the stricter aim of a later attempt may need better limits.
            if let Some(short) = probe.filter(|it| self.racer.is_saving && !self.is_done(*it))
                && self.racer.record(short).misses.share <= self.racer.order.max_miss
            {
                probe = Some(self.best_move(short, moves::limits(self.setting(short).config()))?);
            }
            let is_enough = probe.is_some_and(|it| self.is_done(it));
            let winner = self.racer.challenge(best, probe.filter(|_| is_enough))?;
            match probe {
                Some(probe) if winner == probe || is_enough && *key == MAX_SIZE => {
                    (best, high) = (probe, middle)
                }
                _ => low = middle + 1,
            }
        }
        Ok(best)
    }

    /// The best limits that cost nothing.
    fn polish(&mut self, start: Id) -> Result<Id, Halt> {
        let best = self.repeat(start, Self::try_limits)?;
        // A search that has had its work takes one step, which may have overshot.
        if self.racer.is_spent() && best != start { self.try_limits(best) } else { Ok(best) }
    }

    /// Where no gain is to be looked for, today's limits or fewer spare VMs may still do as well.
    fn try_limits(&mut self, best: Id) -> Result<Id, Halt> {
        let (racer, config) = (&self.racer, self.setting(best).config());
        let today = racer.space.today.config();
        let mut moves = moves::limits(config);
        if racer.is_spent() || racer.order.is_flawless(racer.record(best)) {
            let fewer = today.group.settings.max_expansion..config.group.settings.max_expansion;
            moves.retain(|it| matches!(it.get(&MAX_EXPANSION), Some(Value::Count(new)) if fewer.contains(new)));
        }
        moves.extend(LIMITS.iter().filter_map(|key| Some(Design::of(key, (key.read)(today)?))));
        self.best_move(best, moves)
    }

    /// A value of a key that costs, with the few free changes that another size can call for.
    fn variants(&self, from: Id, key: &'static Key, value: &Value) -> Vec<Setting> {
        let space = self.racer.space;
        let design = self.setting(from).design.clone().with(key, value.clone());
        let Some(plain) = space.setting(&design).filter(|_| space.may_change(key)) else {
            return Vec::new();
        };
        let zones = moves::zones(&plain.scenario).pop().filter(|_| !self.racer.is_saving);
        let zoned =
            zones.filter(|it| space.may_make(it)).and_then(|it| space.setting(&design.and(&it)));
        let with_limits = |setting: Setting| {
            // The limits as they are, or as near as is allowed; and at their most generous.
            let limits = [Design::default()].into_iter().chain(moves::generous(setting.config()));
            let mut allowed =
                Vec::from_iter(limits.filter_map(|it| space.moved(&setting.design, &it)));
            if allowed.len() > 2 {
                allowed.drain(1..allowed.len() - 1);
            }
            allowed
        };
        [plain].into_iter().chain(zoned).flat_map(with_limits).collect()
    }

    /// `design` with each combination of `--vary`, repaired.
    fn combinations(&self, design: &Design) -> Vec<Setting> {
        let space = self.racer.space;
        let mut design = design.clone();
        design.verbatim.clear();
        let repaired = space.combinations.iter().filter_map(|values| {
            let design = design.clone().and(values);
            // A limit of 0 that the user lists needs the other one.
            let others = LIMITS[..2].iter().filter(|key| space.may_change(key));
            let mut designs = [design.clone()]
                .into_iter()
                .chain(others.map(|key| design.clone().with(key, Value::Count(1))));
            designs.find_map(|it| space.repaired(&it))
        });
        repaired.filter(|it| space.objection(it).is_none()).collect()
    }

    /// The values of a key that are safer than the one that `from` has, or from that one on.
    fn dearer(&self, key: &'static Key, from: Id, with_own: bool) -> Vec<Value> {
        let own = (key.read)(self.setting(from).config());
        let values = moves::ladder(key, &self.racer.space.today).into_iter();
        values.skip_while(|it| Some(it) != own.as_ref()).skip(usize::from(!with_own)).collect()
    }

    fn best_move(&mut self, best: Id, moves: Vec<Design>) -> Result<Id, Halt> {
        let settings = Vec::from_iter(moves.iter().filter_map(|it| self.moved(best, it)));
        self.best_of(best, settings)
    }

    /// Tries it with each combination of `--vary`.
    fn vary(&mut self, best: Id) -> Result<Id, Halt> {
        self.best_of(best, self.combinations(&self.setting(best).design))
    }

    fn best_of(&mut self, best: Id, others: Vec<Setting>) -> Result<Id, Halt> {
        Ok(self.racer.race(Some(best), others)?.unwrap_or(best))
    }

    /// Takes a step until it leads nowhere new, but only once if the search has had its work.
    fn repeat(
        &mut self,
        mut best: Id,
        step: impl Fn(&mut Self, Id) -> Result<Id, Halt>,
    ) -> Result<Id, Halt> {
        let mut seen = Vec::new();
        while !seen.contains(&best) && (seen.is_empty() || !self.racer.is_spent()) {
            seen.push(best);
            best = step(self, best)?;
        }
        Ok(best)
    }

    /// Whether a change can be left out: the SLO is kept without it, and with as much room.
    fn is_as_good(&mut self, without: Id, with: Id) -> Result<bool, Halt> {
        let winner = self.racer.challenge(with, [without])?;
        if winner == without || !self.is_done(with) {
            return Ok(winner == without);
        }
        self.racer.challenge(without, [])?;
        let misses = self.racer.pairing(without, with).misses;
        let is_close = !self.has_room(without) && chance(&misses).is_gt();
        let reason = self.racer.reason(without, with);
        let is_needed = matches!(reason, Some(MoreStalls | Harmful | CostsMore));
        Ok(self.is_done(without) && !is_close && !is_needed)
    }

    /// Whether the check or its deadline restarts VMs over and over in most runs.
    fn loops(&mut self, setting: Setting) -> Result<bool, Halt> {
        let id = self.racer.enter(setting);
        self.racer.extend(&[id], FEWEST_NONZERO)?;
        let tally = &self.racer.trials[id].tally;
        let loops = [Finding::FailureLoop, Finding::DeadlineLoop(Status::CheckingHealth)];
        Ok(loops.into_iter().any(|it| 2 * tally.runs_with(it) >= tally.runs.count()))
    }

    /// Whether it is so overloaded that trying free changes on it would take long, and in vain.
    fn lacks_capacity(&self, id: Id) -> bool {
        self.racer.is_ruled_out(id) && lint::is_too_small(self.setting(id).config())
    }

    fn is_done(&self, id: Id) -> bool {
        let record = self.racer.record(id);
        record.keeps_slo
            && record.fits_rollout
            && !record.is_worse_than_today
            && record.serious <= self.unavoidable
    }

    /// A change that uses over half of the limit is a poor one, if a surer one costs no more.
    fn has_room(&self, id: Id) -> bool {
        self.is_done(id)
            && self.racer.trials[id].runs().misses().share <= self.racer.goal.max_miss / 2.0
    }

    fn moved(&self, from: Id, changes: &Design) -> Option<Setting> {
        let design = &self.setting(from).design;
        self.racer.space.moved(design, changes).filter(|it| it.design != *design)
    }

    fn setting(&self, id: Id) -> &Setting {
        &self.racer.trials[id].setting
    }
}
