//! What a zone's missing VMs wait for, in constant time, where `waits` visits each of them.

use super::vm::Class;
use super::{Group, Healing, Hold};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Backlog {
    /// Places in the zone's share that only a new VM can fill.
    pub vacancies: u32,
    /// The share of the failed VMs that have a replacement coming.
    pub failed_with_replacement: f64,
    /// What is in the way of healing the other failed VMs.
    pub healing: Option<Hold>,
    pub starting: Option<Hold>,
    pub creating: Option<Hold>,
    pub is_paused: bool,
}

impl Group {
    pub(crate) fn vacancies(&self, zone: usize) -> u32 {
        self.zones[zone].vacancies()
    }

    pub(crate) fn backlog(&self, zone: usize) -> Backlog {
        let zone = &self.zones[zone];
        let races = self.settings.healing == Healing::Race;
        let racing = if races { zone.count(Class::Recovering) } else { 0 };
        let spare = zone.count(Class::New).saturating_sub(zone.vacancies() + racing);
        let failed = zone.count(Class::Failed);
        let to_create = zone.may_power_on().and(self.may_create());
        let to_restart = zone.may_power_on().and(self.may_take_out_failed());
        Backlog {
            vacancies: zone.vacancies(),
            failed_with_replacement: f64::from(spare.min(failed)) / f64::from(failed.max(1)),
            healing: if self.restarts_failed() { to_restart } else { to_create }.err(),
            starting: zone.may_power_on().and(self.may_start()).err(),
            creating: to_create.err(),
            is_paused: self.paused,
        }
    }
}
