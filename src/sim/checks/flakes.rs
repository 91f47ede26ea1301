//! Which probes of a flaky VM fail. One geometric draw skips all the passes before a failure.

use rand::RngExt;
use rand_distr::Exp1;

use crate::sim::app::Flakiness;
use crate::sim::random::RngKey;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Flakes {
    key: RngKey,
    flakiness: Option<Flakiness>,
    /// Probes that will pass before the next one fails.
    passes_left: u64,
}

impl Flakes {
    pub fn new(key: RngKey, flakiness: Option<Flakiness>) -> Self {
        match flakiness {
            None => Self { key, ..Self::default() },
            Some(_) => {
                let mut flakes = Self { key, flakiness, passes_left: 0 };
                flakes.draw(false);
                flakes
            }
        }
    }

    pub fn set(&mut self, flakiness: Option<Flakiness>) {
        if flakiness != self.flakiness {
            self.flakiness = flakiness;
            self.draw(false);
        }
    }

    /// How many probes pass before the next failure; `None` if none will fail.
    pub fn passes_left(&self) -> Option<u64> {
        self.flakiness.map(|_| self.passes_left)
    }

    pub fn pass(&mut self, probes: u64) {
        self.passes_left = self.passes_left.saturating_sub(probes);
    }

    pub fn fail(&mut self) {
        self.draw(true);
    }

    #[cold]
    fn draw(&mut self, after_a_failure: bool) {
        let Some(Flakiness { failure_rate, streak }) = self.flakiness else { return };
        self.key = self.key.with(0);
        let mut stream = self.key.stream();
        let passes = stream.sample::<f64, _>(Exp1) / (-failure_rate).ln_1p().abs();
        self.passes_left = match after_a_failure {
            true if stream.random::<f64>() < streak => 0,
            true => (passes + 1.0) as u64,
            false => passes as u64,
        };
    }
}
