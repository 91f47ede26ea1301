//! The recovery policy of an instance group: observations in, actions with reasons out.
//!
//! It has no clock, generator, file or log, so a program that talks to a real cloud can call it
//! just as the simulator does. Tell a [`Group`] what has been seen, call [`decide`], and carry out
//! the [`Action`]s. [`waits`] says what could not be done yet, and which limit is in the way.
//!
//! ```
//! use mendsim::policy::{self, Group, Hold, Observation, Operation, Settings};
//!
//! let mut settings = Settings::default();
//! settings.max_unavailable = 1;
//! let mut group = Group::running(settings, 4, 1);
//! let vms: Vec<_> = group.vms().collect();
//! group.observe(vms[2], Observation::Unhealthy, 100);
//! group.observe(vms[0], Observation::Unhealthy, 101);
//!
//! let mut actions = Vec::new();
//! policy::decide(&mut group, &mut actions);
//! assert_eq!(actions.len(), 1);
//! assert_eq!((actions[0].operation, actions[0].vm), (Operation::Stop, vms[2]));
//!
//! let wait = policy::waits(&group)[0];
//! assert_eq!((wait.vm, wait.hold), (Some(vms[0]), Hold::MaxUnavailable));
//! ```

mod action;
mod backlog;
mod budget;
mod entry;
mod group;
mod groups;
mod observation;
mod orders;
mod pass;
mod queue;
mod select;
mod shares;
mod vm;
mod wait;
mod zone;

pub use action::{Action, Operation, Reason};
pub(crate) use backlog::Backlog;
pub use group::Group;
pub(crate) use groups::Groups;
pub use observation::Observation;
pub use pass::decide;
pub use vm::VmId;
pub use wait::{Hold, Wait, waits};
pub use zone::ZoneState;

pub use crate::model::{Healing, HealingAction, Settings, Status, Strategy, UpdateAction};

#[cfg(test)]
mod tests;
