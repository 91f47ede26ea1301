//! A step function of time, kept to a bounded size without losing a dip or a peak.

use serde::{Deserialize, Serialize};

use crate::model::Millis;

/// More than a chart has pixels to show.
const MOST_STEPS: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Curve {
    /// Changes within one slice of `2 ^ coarseness` ms make one step.
    coarseness: u32,
    pub steps: Vec<Step>,
}

/// At `time`, or soon after, the value reached `low` and `high` and settled at `last`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub time: Millis,
    pub low: f64,
    pub high: f64,
    pub last: f64,
}

impl Curve {
    /// Times never go back.
    pub fn set(&mut self, time: Millis, value: f64) {
        if self.steps.last().is_some_and(|step| step.last == value) {
            return;
        }
        self.push(Step { time, low: value, high: value, last: value });
        while self.steps.len() > MOST_STEPS {
            self.coarseness += 1;
            std::mem::take(&mut self.steps).into_iter().for_each(|step| self.push(step));
        }
    }

    pub fn lowest(&self) -> f64 {
        self.steps.iter().map(|step| step.low).reduce(f64::min).unwrap_or(0.0)
    }

    pub fn highest(&self) -> f64 {
        self.steps.iter().map(|step| step.high).fold(0.0, f64::max)
    }

    /// `factor` is positive.
    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |step: &Step| {
            let [low, high, last] = [step.low, step.high, step.last].map(|value| value * factor);
            Step { time: step.time, low, high, last }
        };
        Self { coarseness: self.coarseness, steps: self.steps.iter().map(scale).collect() }
    }

    fn push(&mut self, next: Step) {
        match self.steps.last_mut() {
            Some(step) if step.time >> self.coarseness == next.time >> self.coarseness => {
                step.low = step.low.min(next.low);
                step.high = step.high.max(next.high);
                step.last = next.last;
            }
            _ => self.steps.push(next),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dip_of_one_millisecond_survives_a_million_changes() {
        let mut curve = Curve::default();
        for time in 0..1_000_000 {
            curve.set(time, if time == 654_321 { 2.0 } else { 9.0 + (time % 2) as f64 });
        }
        assert!((MOST_STEPS / 2..=MOST_STEPS).contains(&curve.steps.len()));
        let dips: Vec<_> = curve.steps.iter().filter(|step| step.low == 2.0).collect();
        assert_eq!(dips.len(), 1);
        assert!((654_321 - 2_048..=654_321).contains(&dips[0].time));
        assert_eq!((curve.lowest(), curve.highest()), (2.0, 10.0));
    }

    #[test]
    fn a_few_changes_are_kept_exactly() {
        let mut curve = Curve::default();
        for (time, value) in [(0, 3.0), (7, 3.0), (8, 2.0), (9, 3.0)] {
            curve.set(time, value);
        }
        let kept: Vec<_> = curve.steps.iter().map(|step| (step.time, step.last)).collect();
        assert_eq!(kept, [(0, 3.0), (8, 2.0), (9, 3.0)]);
    }
}
