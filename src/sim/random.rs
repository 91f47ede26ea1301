//! Common random numbers: every draw is a pure function of what it is for.
//!
//! A key names a seed and a run, then an event, a slot, a fault and so on. It never names a VM or
//! a setting, so settings that are compared meet the same faults and the same repair times.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_xoshiro::SplitMix64;

use crate::model::time::LONGEST;
use crate::model::{Distribution, Millis};

const SPREAD: u64 = 0xD1B5_4A32_D192_ED03;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RngKey(u64);

/// What a key is for. The numbers are part of every result, so new ones go at the end.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Events,
    FirstVms,
    Growth,
    PollPhase,
    Create,
    Start,
    Boot,
    Drain,
    Stop,
    Update,
    Delete,
    Probes,
    Lifetime,
    Age,
    Lasts,
    Victims,
    Repair,
    Offspring,
    BadRelease,
    Rollback,
    Warmup,
    Convergence,
    Guess,
    DemandStart,
}

impl RngKey {
    pub fn of_run(seed: u64, run: u64) -> Self {
        Self::default().with(seed).with(run)
    }

    /// The `part`th of any number of independent keys under this one. It is the first draw of a
    /// `stream`, written out because the library's seeding is never inlined.
    pub fn with(self, part: u64) -> Self {
        let seed = self.0 ^ part.wrapping_add(1).wrapping_mul(SPREAD);
        let mix = |bits: u64, shift: u32| bits ^ bits >> shift;
        let bits = mix(seed.wrapping_add(0x9E37_79B9_7F4A_7C15), 30);
        let bits = mix(bits.wrapping_mul(0xBF58_476D_1CE4_E5B9), 27);
        Self(mix(bits.wrapping_mul(0x94D0_49BB_1331_11EB), 31))
    }

    pub fn to(self, purpose: Purpose) -> Self {
        self.with(purpose as u64)
    }

    pub fn stream(self) -> SplitMix64 {
        SplitMix64::seed_from_u64(self.0)
    }

    pub fn next_of(stream: &mut SplitMix64) -> Self {
        Self(stream.next_u64())
    }

    /// The key itself as a draw from `0..bound`.
    pub fn below(self, bound: u64) -> u64 {
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    /// The key itself as a draw from `0.0..1.0`.
    pub fn fraction(self) -> f64 {
        const STEPS: u64 = 1 << f64::MANTISSA_DIGITS;
        self.below(STEPS) as f64 / STEPS as f64
    }

    pub fn draw(self, purpose: Purpose, distribution: &Distribution) -> Millis {
        match distribution {
            Distribution::Constant(time) => *time,
            _ => self.to(purpose).sample(distribution),
        }
    }

    /// Rounds at once, so that the last bit of a platform's maths hardly ever shows.
    #[inline(never)]
    fn sample(self, distribution: &Distribution) -> Millis {
        let exponential = || self.stream().sample::<f64, _>(Exp1);
        let (scale, factor) = match *distribution {
            Distribution::Constant(time) => return time,
            Distribution::Uniform { min, max } => return min + self.below(max - min + 1),
            Distribution::Samples(ref times) => {
                return times[self.below(times.len() as u64) as usize];
            }
            Distribution::Exponential { mean } => (mean, exponential()),
            Distribution::Weibull { scale, shape } => (scale, exponential().powf(shape.recip())),
            Distribution::Lognormal { median, sigma } => {
                (median, (sigma * self.stream().sample::<f64, _>(StandardNormal)).exp())
            }
        };
        whole_millis(scale as i64 as f64 * factor + 0.5)
    }
}

/// Rounds down, to `LONGEST` at most. The processor converts to and from i64 faster than u64.
pub(super) fn whole_millis(time: f64) -> Millis {
    (time as i64 as Millis).min(LONGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_distribution_has_its_mean() {
        let means = [
            (Distribution::Constant(700), 700.0),
            (Distribution::Uniform { min: 10, max: 13 }, 11.5),
            (Distribution::Samples(vec![100, 200, 600]), 300.0),
            (Distribution::Exponential { mean: 45_000 }, 45_000.0),
            (Distribution::Lognormal { median: 60_000, sigma: 0.3 }, 60_000.0 * 0.045_f64.exp()),
            // The scale times gamma(1 + 1/2).
            (Distribution::Weibull { scale: 10_000, shape: 2.0 }, 8_862.27),
        ];
        for (distribution, mean) in means {
            let draws =
                (0..200_000).map(|run| RngKey::of_run(1, run).draw(Purpose::Boot, &distribution));
            let measured = draws.sum::<u64>() as f64 / 200_000.0;
            assert!((measured / mean - 1.0).abs() < 0.007, "{distribution:?} gave {measured}");
        }
    }

    #[test]
    fn a_key_is_the_first_draw_of_the_library_s_stream() {
        for key in [0, 1, 0xDEAD_BEEF, u64::MAX] {
            assert_eq!(RngKey(key).with(0).0, RngKey(key ^ SPREAD).stream().next_u64());
        }
    }

    #[test]
    fn an_enormous_draw_is_capped() {
        let wild = Distribution::Lognormal { median: LONGEST, sigma: 1e6 };
        let longest = (0..100).map(|run| RngKey::of_run(1, run).draw(Purpose::Boot, &wild)).max();
        assert_eq!(longest, Some(LONGEST));
    }
}
