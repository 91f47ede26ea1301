//! The settings of a group that can be changed, and changes to them as typed values.

mod design;
mod key;
mod value;

pub(crate) use design::{Change, Design};
pub(crate) use key::*;
pub(crate) use value::{Form, Value};
