//! Results for people and for programs. Nothing here touches a file.
//!
//! Each of `commands` builds one `Document` from `phrases`, tables and `charts`, and `render` writes it.

pub(crate) mod charts;
pub(crate) mod commands;
pub(crate) mod csv;
pub(crate) mod document;
pub(crate) mod nodes;
pub(crate) mod phrases;
pub(crate) mod render;
mod sli;
mod table;
pub(crate) mod timeline;
pub(crate) mod words;
mod wrap;
