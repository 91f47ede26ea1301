//! Charges late jobs to what built the backlog, which may be over long before any job is late.

use super::claims::Weight;
use super::{Causes, Ledger, Source, scaling};
use crate::model::time::seconds;
use crate::model::{Config, Millis};
use crate::sim::{GroupSnapshot, Inspect, Stage};

pub(in crate::metrics) struct Debts {
    vm_capacity: f64,
    /// The jobs in the backlog, by what put them there.
    owed: Vec<(Source, Stage, f64)>,
    charged: Ledger,
}

impl Debts {
    pub fn new(config: &Config) -> Self {
        let vm_capacity = config.load.as_ref().map_or(0.0, |load| load.vm_capacity);
        Self { vm_capacity, owed: Vec::new(), charged: Ledger::default() }
    }

    /// In place of `Causes::on_harm`.
    pub fn on_span(
        &mut self,
        causes: &mut Causes,
        (from, to): (Millis, Millis),
        group: &GroupSnapshot,
        sim: &dyn Inspect,
    ) {
        causes.on_harm(from, to, &GroupSnapshot { late_share: 0.0, ..*group }, sim);
        let is_small = group.demand > self.vm_capacity * f64::from(group.target);
        let charge = |causes: &mut Causes, harm, is_of_missing: bool| {
            causes.renew_claims(sim);
            let strain = scaling(is_small && causes.scaled_capacity.is_some(), sim);
            causes.accounts.set_strain(strain.unwrap_or(Stage::Overloaded));
            if !is_of_missing || !causes.accounts.divide(harm, Weight::Missing) {
                causes.charge_overload(from, to, harm);
            }
        };
        if group.backlog.added > 0.0 && causes.counts_late {
            // A broker loses no job, so the accounts of lost requests are free for this.
            charge(causes, [0.0, group.backlog.added, 0.0], !is_small);
            for (source, stage, [downtime, added, late]) in causes.take().entries() {
                self.charged.add((source, stage, [downtime, 0.0, late]));
                match self.owed.iter_mut().find(|it| (it.0, it.1) == (source, stage)) {
                    Some(same) => same.2 += added,
                    None => self.owed.push((source, stage, added)),
                }
            }
        }
        self.owed.retain(|it| it.2 > 0.0);
        let late = group.demand * group.late_share * seconds(to - from);
        let total: f64 = self.owed.iter().map(|it| it.2).sum();
        if total == 0.0 && late > 0.0 && causes.counts_late {
            charge(causes, [0.0, 0.0, late], false);
        }
        for (source, stage, jobs) in &mut self.owed {
            if late > 0.0 {
                self.charged.add((*source, *stage, [0.0, 0.0, late * (*jobs / total)]));
            }
            *jobs *= (group.backlog.left / total).min(1.0);
        }
    }

    pub fn add_to(&self, ledger: &mut Ledger) {
        self.charged.entries().filter(|it| it.2 != [0.0; 3]).for_each(|it| ledger.add(it));
    }
}
