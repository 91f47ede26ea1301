//! A `Document` in each of its forms.

mod ci;
mod page;
mod text;

pub(crate) use ci::{junit, markdown};
pub(crate) use page::files;
pub(crate) use text::text;
