//! Sums harm for each unit of weight, and divides it between a zone's claims only when they change.

use super::Source;
use super::claims::{Claim, WEIGHTS, Weight};
use super::ledger::{Charges, Ledger, add_harm};
use crate::sim::Stage;

/// By `Weight`: the harm for each unit of it.
type Rates = [[f64; 3]; WEIGHTS];

#[derive(Clone, Default)]
struct Account {
    claims: Vec<Claim>,
    totals: [f64; WEIGHTS],
    /// What the zone owes by itself.
    owed: Rates,
    /// The part of the common rates that has been charged to it.
    paid: Rates,
}

pub(super) struct Accounts {
    zones: Vec<Account>,
    /// Of all the zones.
    totals: [f64; WEIGHTS],
    /// What they all owe alike.
    common: Rates,
    /// Of the last overload.
    root: Source,
    /// The stage of the VMs that have too much load.
    strain: Stage,
    charges: Charges,
}

impl Accounts {
    pub fn new(zones: usize) -> Self {
        Self {
            zones: vec![Account::default(); zones],
            totals: [0.0; _],
            common: Rates::default(),
            root: Source::Demand,
            strain: Stage::Overloaded,
            charges: Charges::default(),
        }
    }

    /// What has been charged since the last call.
    pub fn take(&mut self) -> Ledger {
        (0..self.zones.len()).for_each(|zone| self.pay(zone));
        std::mem::take(&mut self.charges).into_ledger()
    }

    /// For harm that has a single cause.
    #[inline(always)]
    pub fn charge(&mut self, source: Source, stage: Stage, harm: [f64; 3]) {
        self.charges.add(source, stage, harm);
    }

    /// The old claims are charged with the harm so far.
    pub fn change_claims(&mut self, zone: usize, change: impl FnOnce(&mut Vec<Claim>)) {
        self.pay(zone);
        change(&mut self.zones[zone].claims);
        self.sum_weights(zone);
    }

    pub fn set_root(&mut self, root: Source) {
        if root != self.root {
            (0..self.zones.len()).for_each(|zone| self.pay(zone));
            self.root = root;
            (0..self.zones.len()).for_each(|zone| self.sum_weights(zone));
        }
    }

    pub fn strain(&self) -> Stage {
        self.strain
    }

    pub fn set_strain(&mut self, strain: Stage) {
        if strain != self.strain {
            (0..self.zones.len()).for_each(|zone| self.pay(zone));
            self.strain = strain;
        }
    }

    /// Returns false if there is harm, and no claim has any weight.
    #[inline(always)]
    pub fn divide(&mut self, harm: [f64; 3], weight: Weight) -> bool {
        let total = self.totals[weight as usize];
        if total > 0.0 {
            let share = total.recip();
            add_harm(&mut self.common[weight as usize], harm.map(|it| it * share));
        }
        total > 0.0 || harm == [0.0; 3]
    }

    /// As `divide`, but each zone's weight is multiplied by its `factor`.
    pub fn divide_by(
        &mut self,
        harm: [f64; 3],
        weight: Weight,
        factor: impl Fn(usize) -> f64,
    ) -> bool {
        if harm == [0.0; 3] {
            return true;
        }
        let total = self.total(weight, &factor);
        for (zone, account) in self.zones.iter_mut().enumerate() {
            if total > 0.0 && account.totals[weight as usize] > 0.0 {
                let share = factor(zone) / total;
                add_harm(&mut account.owed[weight as usize], harm.map(|it| it * share));
            }
        }
        total > 0.0
    }

    /// Each zone's weight is multiplied by its `factor`.
    #[inline(always)]
    pub fn total(&self, weight: Weight, factor: impl Fn(usize) -> f64) -> f64 {
        if self.totals[weight as usize] == 0.0 {
            return 0.0;
        }
        let totals = self.zones.iter().map(|zone| zone.totals[weight as usize]).enumerate();
        totals.filter(|(_, total)| *total > 0.0).map(|(zone, total)| total * factor(zone)).sum()
    }

    fn pay(&mut self, zone: usize) {
        let Account { claims, owed, paid, .. } = &mut self.zones[zone];
        for claim in claims {
            let stage = if claim.stage == Stage::Overloaded { self.strain } else { claim.stage };
            let sums = self.charges.of(claim.source, stage);
            for (kind, weight) in claim.weights(self.root).into_iter().enumerate() {
                if weight > 0.0 {
                    let rate = |it: usize| self.common[kind][it] - paid[kind][it] + owed[kind][it];
                    add_harm(sums, std::array::from_fn(|it| rate(it) * weight));
                }
            }
        }
        (*owed, *paid) = (Rates::default(), self.common);
    }

    fn sum_weights(&mut self, zone: usize) {
        fn sum(weights: impl Iterator<Item = [f64; WEIGHTS]>) -> [f64; WEIGHTS] {
            weights.fold([0.0; _], |sums, next| std::array::from_fn(|it| sums[it] + next[it]))
        }
        let account = &mut self.zones[zone];
        account.totals = sum(account.claims.iter().map(|claim| claim.weights(self.root)));
        self.totals = sum(self.zones.iter().map(|zone| zone.totals));
    }
}
