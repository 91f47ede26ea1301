//! What each run takes a guess to be. It is a pure function of the seed, the run and the guess.

use super::random::{Purpose, RngKey};
use crate::model::{Guess, Third};

impl Guess {
    pub fn value(&self, seed: u64, run: u64) -> f64 {
        self.quantile(self.key_in(seed, run).fraction())
    }

    pub fn third(&self, seed: u64, run: u64) -> Third {
        [Third::Low, Third::Middle, Third::High][self.key_in(seed, run).below(3) as usize]
    }

    fn key_in(&self, seed: u64, run: u64) -> RngKey {
        RngKey::of_run(seed, run).to(Purpose::Guess).with(self.stream)
    }
}
