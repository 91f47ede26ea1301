//! Results as text, tables, charts and pages. Nothing here touches a file.

pub(crate) mod audit;
pub(crate) mod calibration;
pub(crate) mod charts;
pub(crate) mod decision;
pub(crate) mod html;
pub(crate) mod lint;
pub(crate) mod nodes;
pub(crate) mod results;
mod sli;
pub(crate) mod timeline;
mod wording;
pub(crate) mod words;
