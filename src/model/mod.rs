//! Plain data that describes a group and what happens to it.

mod application;
mod config;
mod demand;
mod distribution;
mod drawn;
mod event;
mod events;
pub(crate) mod facts;
mod group;
mod guess;
mod load;
mod needed;
mod service;
mod settings;
mod status;
pub(crate) mod time;

pub(crate) use application::Application;
pub(crate) use config::{Config, MinServing, Slo, Start, Timings};
pub(crate) use demand::{Demand, DemandStep};
pub(crate) use distribution::Distribution;
pub(crate) use event::{
    Affects, BadRelease, Cure, Event, EventKind, EventType, Fault, FaultKind, HazardStep, Label,
    Trigger, Victims,
};
pub(crate) use events::Events;
pub(crate) use group::{
    AutoScale, Balancer, BalancerKind, Check, GroupKind, GroupSpec, Locality, ScaleScope, Sees,
    dealt,
};
pub(crate) use guess::{Between, Guess, GuessUnit, Guesses, Place, Third};
pub(crate) use load::{Broker, Load, Queueing};
pub(crate) use needed::{Downtime, Needed};
pub use settings::{Healing, HealingAction, Settings, Strategy, UpdateAction};
pub use status::Status;
pub(crate) use time::Millis;
