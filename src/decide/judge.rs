//! Picks out the best of some settings. One is set aside only on evidence, so the rest are tied.

use super::gate::{runs_to_place, standing};
use super::summary::{Elimination, Standing};
use super::trial::{MOST_RUNS, Role, Trial};
use super::{Goal, forecast};
use crate::experiment::{Measure, set_aside};

/// A difference in cost of this share is no reason to choose a setting.
pub(crate) const NEGLIGIBLE_COST: f64 = 0.001;
/// Where no setting keeps the SLO, coming nearer by less than this share is no reason either.
const NEGLIGIBLE_GAIN: f64 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Judge {
    pub goal: Goal,
    /// Of each test.
    pub confidence: f64,
}

impl Judge {
    pub fn standing(self, trial: &Trial) -> Standing {
        standing(trial.runs().misses(), self.goal.max_miss, self.confidence)
    }

    /// The runs that it takes to show that a setting which never misses is below the limit.
    pub fn runs_to_prove(self) -> Option<u64> {
        let runs = forecast(runs_to_place(0.0, self.goal.max_miss, self.confidence));
        runs.filter(|runs| *runs <= MOST_RUNS)
    }

    /// A rollout that never ends fits no bound.
    pub fn fits_rollout(self, trial: &Trial) -> bool {
        let fits = |most| trial.tally.metrics().rollout_s.is_some_and(|it| it.mean <= most);
        self.goal.max_rollout_s.is_none_or(fits)
    }

    /// Which of the trials may win at all.
    pub fn eligible(self, trials: &[&Trial]) -> Vec<bool> {
        Field::new(self, trials).places.iter().map(|place| *place == Elimination::Tied).collect()
    }

    /// The places of the trials when only those surely below the limit on misses will do.
    pub fn places(self, trials: &[&Trial]) -> Vec<Elimination> {
        self.places_if(trials, &|index| self.standing(trials[index]) == Standing::Below)
    }

    /// The cheapest of those that will do or, if none will, the nearest to doing.
    pub fn places_if(self, trials: &[&Trial], will_do: &dyn Fn(usize) -> bool) -> Vec<Elimination> {
        let mut field = Field::new(self, trials);
        if field.keep_if_any(will_do, Elimination::NotBelowLimit) {
            field.keep_least(Measure::STALLS, [0.0, 0.0], Elimination::MoreStalls);
            field.keep_cheapest();
            field.keep_clear_of_the_limit();
        } else {
            field.keep_nearest(NEGLIGIBLE_GAIN);
            field.keep_cheapest();
        }
        field.places
    }

    /// Those with the least downtime, whatever they cost. Means are taken at their word.
    pub fn safest(self, trials: &[&Trial]) -> Vec<Elimination> {
        let mut field = Field::new(self, trials);
        field.keep_nearest(0.0);
        let downtime = |index: usize| trials[index].runs().mean(Measure::HARM.of);
        let least = field.tied().into_iter().map(downtime).fold(f64::INFINITY, f64::min);
        let most = least + self.goal.tolerance_s / 2.0;
        field.keep_if_any(&|index| downtime(index) <= most, Elimination::MoreDowntime);
        field.keep_cheapest();
        field.places
    }

    /// Whether the trial misses the SLO in more runs than the other, beyond chance.
    pub fn misses_more(self, trial: &Trial, other: &Trial) -> bool {
        Measure::MISSES.shows_behind([trial.runs(), other.runs()], 0.0, self.confidence)
    }
}

/// The first of the best. Callers list their trials from the least disruptive.
pub(super) fn first_tied(places: &[Elimination]) -> usize {
    let first = places.iter().position(|place| *place == Elimination::Tied);
    first.expect("the best is never set aside")
}

struct Field<'a> {
    judge: Judge,
    trials: &'a [&'a Trial],
    places: Vec<Elimination>,
}

impl<'a> Field<'a> {
    /// Sets aside those that must not win whatever their misses.
    fn new(judge: Judge, trials: &'a [&'a Trial]) -> Self {
        let mut field = Self { judge, trials, places: vec![Elimination::Tied; trials.len()] };
        field.keep_if_any(&|index| !trials[index].role.is_harmful, Elimination::Harmful);
        field.keep_if_any(&|index| judge.fits_rollout(trials[index]), Elimination::SlowRollout);

        // A share of a smaller target is easier to keep, so such a group must not lose more.
        let lost_s = |trial: &Trial| trial.runs().mean(Measure::LOST_SECONDS.of);
        let now = trials.iter().find(|trial| trial.role.is_current).map(|trial| lost_s(trial));
        let loses_more = |trial: &Trial| match (trial.role, now) {
            (Role { is_smaller: true, .. }, Some(now)) => {
                lost_s(trial) > now + judge.goal.tolerance_s
            }
            _ => false,
        };
        field.keep_if_any(&|index| !loses_more(trials[index]), Elimination::MoreLostTraffic);
        field
    }

    fn tied(&self) -> Vec<usize> {
        (0..self.places.len()).filter(|index| self.places[*index] == Elimination::Tied).collect()
    }

    /// Says whether any passed. If none does, all stay.
    fn keep_if_any(&mut self, passes: &dyn Fn(usize) -> bool, reason: Elimination) -> bool {
        let (passed, failed): (Vec<_>, Vec<_>) =
            self.tied().into_iter().partition(|it| passes(*it));
        if !passed.is_empty() {
            failed.into_iter().for_each(|index| self.places[index] = reason);
        }
        !passed.is_empty()
    }

    fn keep_nearest(&mut self, share: f64) {
        let slack = [self.judge.goal.tolerance_s, share];
        self.keep_least(Measure::MISSES, [0.0, share], Elimination::MoreMisses);
        self.keep_least(Measure::STALLS, [0.0, share], Elimination::MoreStalls);
        self.keep_least(Measure::HARM, slack, Elimination::MoreDowntime);
        let config = &self.trials[0].config;
        if config.slo.max_lost_traffic.or(config.slo.requests).is_some() || config.target_moves() {
            self.keep_least(Measure::LOST_SECONDS, slack, Elimination::MoreLostTraffic);
        }
    }

    fn keep_cheapest(&mut self) {
        self.keep_least(Measure::CHARGE, [0.0, NEGLIGIBLE_COST], Elimination::CostsMore);
    }

    /// A change that uses over half of the limit is a poor one, if a surer one costs no more.
    fn keep_clear_of_the_limit(&mut self) {
        let (judge, trials) = (self.judge, self.trials);
        let share = |index: &usize| trials[*index].runs().misses().share;
        let surest = self.tied().into_iter().min_by(|a, b| share(a).total_cmp(&share(b)));
        let is_close = |index: usize| {
            !trials[index].role.is_current
                && share(&index) > judge.goal.max_miss / 2.0
                && surest.is_some_and(|surest| judge.misses_more(trials[index], trials[surest]))
        };
        self.keep_if_any(&|index| !is_close(index), Elimination::MoreMisses);
    }

    /// A difference matters only above both `amount`, and `share` of the best one's mean.
    fn keep_least(&mut self, measure: Measure, [amount, share]: [f64; 2], reason: Elimination) {
        let (trials, confidence) = (self.trials, self.judge.confidence);
        let means: Vec<_> = trials.iter().map(|trial| trial.runs().mean(measure.of)).collect();
        let behind = set_aside(&mut self.tied(), &means, &|other, best| {
            means[other] - means[best] > amount.max(share * means[best])
                && measure.shows_behind([other, best].map(|it| trials[it].runs()), 0.0, confidence)
        });
        behind.into_iter().for_each(|index| self.places[index] = reason);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::Exp1;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::experiment::Run;
    use crate::stats::joint_confidence;

    const GOAL: Goal = Goal { max_miss: 0.05, tolerance_s: 10.0, max_rollout_s: None };

    fn places<const N: usize>(settings: [&dyn Fn(u32) -> Run; N]) -> Vec<Elimination> {
        let trials = settings.map(|run| Trial::of((0..1000).map(run)));
        Judge { goal: GOAL, confidence: 0.99 }.places(&trials.each_ref())
    }

    fn costing(charge: f64) -> Run {
        Run { charge, ..Run::default() }
    }

    #[test]
    fn the_cheapest_below_the_limit_wins_but_not_by_a_hair() {
        let places = places([
            &|run| Run { missed: run < 45, ..costing(900.0) },
            &|_| costing(1000.9),
            &|_| costing(1000.0),
            &|_| costing(1001.1),
        ]);
        assert_eq!(
            places,
            [
                Elimination::NotBelowLimit,
                Elimination::Tied,
                Elimination::Tied,
                Elimination::CostsMore
            ]
        );
    }

    #[test]
    fn at_the_same_cost_a_margin_is_preferred_but_not_a_needless_one() {
        let missing = |misses| move |run| Run { missed: run < misses, ..costing(1.0) };
        let places = places([&missing(30), &missing(20), &missing(0)]);
        assert_eq!(places, [Elimination::MoreMisses, Elimination::Tied, Elimination::Tied]);
    }

    #[test]
    fn a_cheap_setting_that_stalls_loses() {
        let places =
            places([&|run| Run { stalled: run < 20, ..costing(900.0) }, &|_| costing(1000.0)]);
        assert_eq!(places, [Elimination::MoreStalls, Elimination::Tied]);
    }

    #[test]
    fn when_none_will_do_misses_come_before_downtime_and_that_before_cost() {
        let missing = |misses, downtime_s, charge| {
            move |run| Run { missed: run < misses, downtime_s, ..costing(charge) }
        };
        let places = places([
            &missing(300, 1.0, 1.0),
            &missing(200, 90.0, 1.0),
            &missing(202, 55.0, 2.0),
            &missing(200, 50.0, 3.0),
        ]);
        assert_eq!(
            places,
            [
                Elimination::MoreMisses,
                Elimination::MoreDowntime,
                Elimination::Tied,
                Elimination::CostsMore
            ]
        );
    }

    #[test]
    fn a_few_runs_that_differ_name_no_winner() {
        let lucky_in = |lucky| {
            move |run| Run {
                missed: true,
                downtime_s: 1e5 * f64::from((lucky..30).contains(&run)),
                ..costing(1.0)
            }
        };
        assert_eq!(places([&lucky_in(1), &lucky_in(30)]), [Elimination::Tied; 2]);
        assert_eq!(
            places([&lucky_in(0), &lucky_in(30)]),
            [Elimination::MoreDowntime, Elimination::Tied]
        );
    }

    #[test]
    fn six_equal_but_noisy_settings_seldom_have_a_loser() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut run = |_| {
            let downtime_s = 1000.0 * random.sample::<f64, _>(Exp1);
            Run { downtime_s, missed: downtime_s > 1500.0, ..costing(1.0) }
        };
        let judge = Judge { goal: GOAL, confidence: joint_confidence(15) };
        let has_a_loser = |_: &u32| {
            let trials: [Trial; 6] = std::array::from_fn(|_| Trial::of((0..300).map(&mut run)));
            judge.places(&trials.each_ref()) != [Elimination::Tied; 6]
        };
        let false_findings = (0..400).filter(has_a_loser).count();
        assert!((1..=30).contains(&false_findings), "{false_findings} of 400");
    }
}
