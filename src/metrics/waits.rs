//! The figures of a broker's backlog.

use super::Figures;
use super::causes::{Causes, Debts};
use crate::model::{Config, Millis};
use crate::sim::{GroupSnapshot, Inspect};

pub(super) struct Waits {
    debts: Debts,
    peak: f64,
    /// When the present queue began.
    began: Millis,
    /// In seconds, when its queue began, and when it was reached.
    longest: (f64, (Millis, Millis)),
}

impl Waits {
    pub fn new(config: &Config) -> Option<Box<Self>> {
        config.allowed_wait()?;
        Some(Box::new(Self {
            debts: Debts::new(config),
            peak: 0.0,
            began: 0,
            longest: (0.0, (0, 0)),
        }))
    }

    #[inline(never)]
    pub fn on_span(
        &mut self,
        causes: Option<&mut Causes>,
        span: (Millis, Millis),
        group: &GroupSnapshot,
        sim: &dyn Inspect,
    ) {
        if let Some(causes) = causes {
            self.debts.on_span(causes, span, group, sim);
        }
        let backlog = &group.backlog;
        self.peak = self.peak.max(backlog.peak);
        if backlog.wait_s == 0.0 {
            self.began = span.0;
        }
        if backlog.longest_wait_s > self.longest.0 {
            self.longest = (backlog.longest_wait_s, (self.began, backlog.longest_at));
        }
    }

    pub fn finish(&self, figures: &mut Figures) {
        let (wait, at) = self.longest;
        (figures.longest_wait_s, figures.peak_backlog) = (Some(wait), Some(self.peak));
        figures.worst_backlog = (wait > 0.0).then_some(at);
        self.debts.add_to(&mut figures.causes);
    }
}
