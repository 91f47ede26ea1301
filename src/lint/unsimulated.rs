//! Changes that may cause an outage, and of which the runs can say nothing.

use super::finding::{Draft, Rule, Severity::Serious};
use super::network::{admits, whose};
use crate::model::facts::{Facts, Probe};

pub(super) fn changes(before: &Facts, after: &Facts) -> Vec<Draft> {
    let smaller = before.resources.iter().filter_map(|(name, old)| {
        let (_, new) = after.resources.iter().find(|it| it.0 == *name && it.1 < *old)?;
        Some(Rule::NotSimulated.found(
            Serious,
            format!("{name} falls from {old} to {new}"),
            "The runs cannot tell whether a smaller VM still starts and carries its load.",
        ))
    });
    let checks = before.probes.iter().filter_map(|old| other_check(old, before, after));
    smaller.chain(checks).chain(removed_rules(before, after)).collect()
}

/// A check that is only added or only removed is simulated.
fn other_check(old: &Probe, before: &Facts, after: &Facts) -> Option<Draft> {
    let is_new = |it: &&Probe| it.sender == old.sender && !before.probes.contains(it);
    let new = after.probes.iter().find(is_new).filter(|_| !after.probes.contains(old))?;
    let attribute = match new {
        _ if new.protocol != old.protocol => "protocol",
        _ if new.port != old.port => "port",
        _ => "path",
    };
    Some(Rule::NotSimulated.found(
        Serious,
        format!("the {attribute} of {} changes", whose(old.sender)),
        "The runs cannot tell whether the application answers there. If not, every VM fails the check.",
    ))
}

fn removed_rules(before: &Facts, after: &Facts) -> Vec<Draft> {
    let mut ports = Vec::from_iter(after.probes.iter().filter_map(|probe| probe.port));
    ports.extend(&after.traffic_ports);
    ports.sort_unstable();
    ports.dedup();
    let loses_a_source = |port: &u32| {
        let old = before.ingress.iter().flatten().filter(|rule| rule.ports.contains(port));
        old.flat_map(|rule| &rule.sources).any(|source| !admits(after, *port, source))
    };
    let draft = |port| {
        Rule::NotSimulated.found(
            Serious,
            format!("a security-group rule for port {port} is removed or narrowed"),
            "The runs cannot tell whether traffic or a check came through it.",
        )
    };
    ports.into_iter().filter(loses_a_source).map(draft).collect()
}
