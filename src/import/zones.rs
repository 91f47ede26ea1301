//! Reads a group's zones.

use std::collections::BTreeSet;

use super::field::Field;
use super::tree::Node;
use super::unknown::Kind;
use crate::scenario::{Content, Setting};

pub(super) fn read(policy: &Field) -> (Vec<String>, Setting) {
    let listed = policy.at("zones");
    if listed.node().is_some() && !listed.exists() {
        listed
            .fail(&format!("is empty ({}); list a zone, or pass them with --var", listed.origin()));
    } else if policy.exists() && !listed.exists() {
        listed.fail("is missing");
    }
    named(&listed, items(&listed))
}

/// `zones` each hold a name, and come from `listed`.
pub(super) fn named(listed: &Field, zones: Vec<Field>) -> (Vec<String>, Setting) {
    let zones = distinct(zones);
    let mut note = listed.origin();
    let name = |(zone, number): (&Field, usize)| {
        if let Some(name) = name(zone, zones.len()) {
            return name;
        }
        note = format!("{}; zone-N stands for an unknown or sensitive name", listed.origin());
        format!("zone-{number}")
    };
    let names: Vec<_> = zones.iter().zip(1..).map(name).collect();
    (names.clone(), Setting { note, ..Setting::from_field("zones", Content::Names(names), listed) })
}

/// Whether `read` gives a `zone-N` in place of a name.
pub(super) fn has_stand_in(policy: &Field) -> bool {
    let is_hidden = |node: &Node| node.secret || node.unknown().is_some();
    items(&policy.at("zones")).iter().any(|zone| zone.node().is_some_and(is_hidden))
}

/// Terraform holds a set, so a zone that is listed twice counts once. Unknown ones may differ
/// though they have one cause, as `${region}-a` and `${region}-b` do.
fn distinct(mut zones: Vec<Field>) -> Vec<Field> {
    let mut seen = BTreeSet::new();
    zones.retain(|zone| zone.node().and_then(Node::text).is_none_or(|name| seen.insert(name)));
    zones
}

fn items<'a>(listed: &Field<'a>) -> Vec<Field<'a>> {
    let zone = |item: Field<'a>| {
        if item.node().is_some_and(Node::is_map) { item.at("zone_id") } else { item }
    };
    listed.each().into_iter().map(zone).collect()
}

/// The simulation needs only the number of zones, which is certain if there is just one.
fn name(zone: &Field, count: usize) -> Option<String> {
    let Some(node) = zone.node() else {
        zone.fail("is missing");
        return None;
    };
    match node.unknown() {
        Some(unknown) if unknown.kind == Kind::Missing && count == 1 => {
            zone.warn(&format!("is one zone, whose name is unknown: {unknown}"));
            None
        }
        _ => zone.text().filter(|_| !node.secret),
    }
}
