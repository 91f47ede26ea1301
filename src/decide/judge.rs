//! Picks out the best of some settings. One is set aside only on evidence, so the rest are tied.

use super::gate::{runs_to_place, standing};
use super::pairing::extra_downtime_s;
use super::space::MOST_RUNS;
use super::summary::{Elimination, Standing};
use super::trial::{Role, Run, Trial};
use super::{Goal, forecast};
use crate::stats::{Paired, Verdict, loses_more};

/// A difference in cost of this share is no reason to choose a setting.
pub(crate) const NEGLIGIBLE_COST: f64 = 0.001;

#[derive(Clone, Copy)]
pub(super) struct Judge {
    pub goal: Goal,
    /// Of each test.
    pub confidence: f64,
}

impl Judge {
    pub fn standing(self, trial: &Trial) -> Standing {
        standing(trial.misses(), self.goal.max_miss, self.confidence)
    }

    /// The runs that it takes to show that a setting which never misses is below the limit.
    pub fn runs_to_prove(self) -> Option<u64> {
        let runs = forecast(runs_to_place(0.0, self.goal.max_miss, self.confidence));
        runs.filter(|runs| *runs <= MOST_RUNS)
    }

    /// Which of the trials may win at all.
    pub fn eligible(self, trials: &[&Trial]) -> Vec<bool> {
        Field::new(self, trials).places.iter().map(|place| *place == Elimination::Tied).collect()
    }

    /// The places of the trials when only those surely below the limit on misses will do.
    pub fn places(self, trials: &[&Trial]) -> Vec<Elimination> {
        self.places_if(trials, |index| self.standing(trials[index]) == Standing::Below)
    }

    /// The cheapest of those that will do or, if none will, the nearest to doing.
    pub fn places_if(self, trials: &[&Trial], will_do: impl Fn(usize) -> bool) -> Vec<Elimination> {
        let mut field = Field::new(self, trials);
        let doing = |index: &usize| field.places[*index] == Elimination::Tied && will_do(*index);
        let doing: Vec<_> = (0..trials.len()).filter(doing).collect();
        if doing.is_empty() {
            field.keep_nearest();
        } else {
            let tied = field.places.iter_mut().enumerate().filter(|it| *it.1 == Elimination::Tied);
            tied.filter(|(index, _)| !doing.contains(index))
                .for_each(|(_, place)| *place = Elimination::NotBelowLimit);
            field.keep_rarest(|run| run.stalled, Elimination::MoreStalls);
        }
        field.keep_cheapest();
        field.places
    }

    /// Those with the least downtime, whatever they cost. Means are taken at their word.
    pub fn safest(self, trials: &[&Trial]) -> Vec<Elimination> {
        let mut field = Field::new(self, trials);
        field.keep_nearest();
        let downtime = |trial: &Trial| trial.mean(|run| run.downtime_s);
        field.narrow(downtime, Elimination::MoreDowntime, |trial, leader| {
            downtime(trial) > downtime(leader) + self.goal.tolerance_s / 2.0
        });
        field.keep_cheapest();
        field.places
    }

    /// Whether something happens in more of the trial's runs than of the other's, beyond chance.
    pub fn is_commoner(self, happens: fn(&Run) -> bool, trial: &Trial, other: &Trial) -> bool {
        let pairs = trial.beside(other).map(|(a, b)| (happens(a).into(), happens(b).into()));
        let Paired { wins, losses, .. } = pairs.collect();
        loses_more(wins, losses, self.confidence)
    }
}

/// The first of the best. Callers list their trials from the least disruptive.
pub(super) fn first_tied(places: &[Elimination]) -> usize {
    places
        .iter()
        .position(|place| *place == Elimination::Tied)
        .expect("a leader is never set aside")
}

struct Field<'a> {
    judge: Judge,
    trials: &'a [&'a Trial],
    places: Vec<Elimination>,
}

impl<'a> Field<'a> {
    /// Sets aside those that must not win whatever their misses: the harmful, and those that keep
    /// a share of a smaller target but lose more traffic than the current setting.
    fn new(judge: Judge, trials: &'a [&'a Trial]) -> Self {
        let current = trials.iter().find(|trial| trial.role.is_current);
        let loses_more = |trial: &Trial| {
            let extra = |it: &&Trial| trial.mean(|run| run.lost_s) - it.mean(|run| run.lost_s);
            current.is_some_and(|it| !it.role.is_harmful && extra(it) > judge.goal.tolerance_s)
        };
        let place = |trial: &&Trial| match trial.role {
            Role { is_harmful: true, .. } => Elimination::Harmful,
            Role { is_smaller: true, .. } if loses_more(trial) => Elimination::MoreLostTraffic,
            _ => Elimination::Tied,
        };
        Self { judge, trials, places: trials.iter().map(place).collect() }
    }

    fn keep_nearest(&mut self) {
        self.keep_rarest(|run| run.missed, Elimination::MoreMisses);
        self.keep_rarest(|run| run.stalled, Elimination::MoreStalls);
        let Judge { goal, confidence } = self.judge;
        let downtime = |trial: &Trial| trial.mean(|run| run.downtime_s);
        self.narrow(downtime, Elimination::MoreDowntime, |trial, leader| {
            let pairs = trial.beside(leader).map(|(a, b)| (extra_downtime_s(a, b), 0.0));
            exceeds(&pairs.collect(), goal.tolerance_s, confidence)
        });
        let config = &self.trials[0].config;
        if config.slo.max_lost_traffic.is_some() || config.target_moves() {
            self.keep_least(|run| run.lost_s, |_| goal.tolerance_s, Elimination::MoreLostTraffic);
        }
    }

    fn keep_cheapest(&mut self) {
        self.keep_least(|run| run.charge, |least| least * NEGLIGIBLE_COST, Elimination::CostsMore);
    }

    fn keep_least(
        &mut self,
        figure: fn(&Run) -> f64,
        slack: impl Fn(f64) -> f64,
        reason: Elimination,
    ) {
        let confidence = self.judge.confidence;
        let is_worse = |trial: &Trial, leader: &Trial| {
            let pairs = trial.beside(leader).map(|(a, b)| (figure(a), figure(b)));
            exceeds(&pairs.collect(), slack(leader.mean(figure)), confidence)
        };
        self.narrow(|trial| trial.mean(figure), reason, is_worse);
    }

    fn keep_rarest(&mut self, happens: fn(&Run) -> bool, reason: Elimination) {
        let judge = self.judge;
        let share = |trial: &Trial| trial.mean(|run| happens(run).into());
        self.narrow(share, reason, |trial, leader| judge.is_commoner(happens, trial, leader));
    }

    /// Sets aside the tied trials that are worse than the one with the lowest score.
    fn narrow(
        &mut self,
        score: impl Fn(&Trial) -> f64,
        reason: Elimination,
        is_worse: impl Fn(&Trial, &Trial) -> bool,
    ) {
        let tied = self.trials.iter().zip(&mut self.places);
        let mut tied: Vec<_> = tied.filter(|(_, place)| **place == Elimination::Tied).collect();
        let scores = tied.iter().map(|(trial, _)| (score(trial), **trial));
        let Some((_, leader)) = scores.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        for (_, place) in tied.iter_mut().filter(|(trial, _)| is_worse(trial, leader)) {
            **place = reason;
        }
    }
}

/// Whether a difference is surely above zero, and on average above what does not matter.
fn exceeds(differences: &Paired, slack: f64, confidence: f64) -> bool {
    differences.differences.mean() > slack && differences.verdict(0.0, confidence) == Verdict::Worse
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::Exp1;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::stats::joint_confidence;

    const GOAL: Goal = Goal { max_miss: 0.05, tolerance_s: 10.0 };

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
                downtime_s: 1e5 * f64::from(run >= lucky),
                ..costing(1.0)
            }
        };
        assert_eq!(places([&lucky_in(0), &lucky_in(29)]), [Elimination::Tied; 2]);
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
