//! The figures by which the charts of a sweep compare its combinations.

use super::axis::Unit;
use crate::experiment::summary::Ranked;
use crate::report::sli::Sli;
use crate::report::words::{duration, percent};
use crate::stats::Estimate;

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Availability,
    /// In place of availability, under an SLO on requests alone.
    GoodRequests,
    LostTraffic,
}

impl Measure {
    pub fn of(sli: Sli) -> Self {
        sli.pick(Self::Availability, Self::GoodRequests)
    }

    pub fn file_stem(self) -> &'static str {
        match self {
            Self::Availability | Self::GoodRequests => "availability",
            Self::LostTraffic => "lost-traffic",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Availability => "Availability",
            Self::GoodRequests => "Good requests",
            Self::LostTraffic => "Lost traffic",
        }
    }

    /// The unit of its axis, and the title.
    pub fn axis(self) -> (Unit, &'static str) {
        match self {
            Self::Availability => {
                (Unit::Unavailability, "Availability (each further nine is an equal step)")
            }
            Self::GoodRequests => {
                (Unit::Unavailability, "Good requests (each further nine is an equal step)")
            }
            Self::LostTraffic => (Unit::Share, "Share of requests lost (logarithmic)"),
        }
    }

    /// The share of the time that was down, or of the requests that were bad or lost.
    pub fn harm(self, Ranked { combination, outcome, .. }: &Ranked) -> Estimate {
        let share = match self {
            Self::Availability => {
                outcome.metrics.downtime_s.map(|downtime| downtime / combination.setup.duration_s)
            }
            Self::GoodRequests => Sli::of(&combination.setup).mean(&outcome.metrics),
            Self::LostTraffic => outcome.lost_traffic,
        };
        share.map(|share| share.clamp(0.0, 1.0))
    }

    /// The most harm that the SLO allows, and that in words.
    pub fn allowed(self, ranked: &Ranked) -> Option<(f64, String)> {
        let slo = ranked.combination.setup.slo;
        let (harm, stated) = match self {
            Self::Availability | Self::GoodRequests => (1.0 - slo.target, slo.target),
            Self::LostTraffic => (slo.max_lost_traffic?, slo.max_lost_traffic?),
        };
        Some((harm, format!("the SLO, {}", percent(stated))))
    }

    /// The most important first. A sample with no harm never claims 100% or 0%.
    pub fn in_words(self, ranked: &Ranked) -> Vec<String> {
        let harm = self.harm(ranked).mean;
        match self {
            _ if harm == 0.0 => vec!["none seen".to_owned()],
            Self::Availability => {
                let downtime = duration(ranked.outcome.metrics.downtime_s.mean);
                vec![percent(1.0 - harm), format!("{downtime} down")]
            }
            Self::GoodRequests => vec![percent(1.0 - harm), format!("{} bad", percent(harm))],
            Self::LostTraffic => vec![format!("{} lost", percent(harm))],
        }
    }
}
