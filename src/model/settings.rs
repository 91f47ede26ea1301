//! The settings that the recovery policy obeys.

use serde::Serialize;

/// A group's deploy and healing policies. Start from `Settings::default()` and set the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// How far the number of running VMs may fall below the target. At 0 none is restarted.
    pub max_unavailable: u32,
    /// How far the number of VMs may exceed the target. At 0 none is replaced.
    pub max_expansion: u32,
    /// How many VMs may be created or started at once; 0 is no limit.
    pub max_creating: u32,
    /// How many VMs may be stopped at once; 0 is no limit.
    pub max_deleting: u32,
    /// Whether a VM that is being restarted also gets a replacement.
    pub healing: Healing,
    /// What is done to a broken VM.
    pub auto_healing_action: HealingAction,
    /// Whether VMs are stopped in order to update them.
    pub strategy: Strategy,
    /// How many VMs the cloud lets exist.
    pub quota: Option<u32>,
    /// Whether an autoscaler sets the target.
    pub auto_scaled: bool,
}

/// How restarting and replacing combine when the limits allow both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Healing {
    /// A broken VM is restarted and replaced at once, and the first to be running stays.
    #[default]
    Race,
    /// Only a VM that `max_unavailable` leaves waiting gets a replacement.
    RestartFirst,
}

impl Healing {
    /// As a scenario spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::RestartFirst => "restart-first",
        }
    }
}

/// What the group does to a broken VM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HealingAction {
    /// Stop it and start it again.
    #[default]
    Restart,
    /// Delete it and create another.
    Recreate,
    /// Leave it broken.
    None,
}

/// When outdated VMs are updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Strategy {
    /// As fast as the limits allow.
    #[default]
    Proactive,
    /// Only once something else has stopped them.
    Opportunistic,
}

/// What it takes to bring a VM to a new template, the mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum UpdateAction {
    /// Stop it, update it and start it.
    #[default]
    Restart,
    /// Delete it and create another.
    Recreate,
}
