//! Whether the security groups let a check's probes reach the VMs.

use super::finding::{Draft, Rule, Severity::Serious};
use crate::model::facts::{Facts, Ingress, Probe, Sender};
use crate::scenario::Scenario;

pub(super) fn blocked_checks(scenario: &Scenario) -> Vec<Draft> {
    let (facts, group) = (scenario.facts(), &scenario.config().group);
    // The scenario may have taken a check away.
    let is_sent = |probe: &&Probe| match probe.sender {
        Sender::Group => !group.health_checks.is_empty(),
        _ => group.balancer.is_some_and(|balancer| balancer.checks),
    };
    let probes = facts.probes.iter().filter(is_sent);
    probes.filter_map(|probe| blocked(probe.sender, probe.port?, facts.ingress.as_ref()?)).collect()
}

fn blocked(sender: Sender, port: u32, ingress: &[Ingress]) -> Option<Draft> {
    let rules = || ingress.iter().filter(|rule| rule.ports.contains(&port));
    let (is_open, source) = match sender {
        Sender::NetworkBalancer => (
            (0..2).all(|range| rules().any(|rule| rule.admits_balancer_probes[range])),
            " from loadbalancer_healthchecks",
        ),
        // The service sends these probes, and it is a member of no security group of the user's.
        Sender::Group => (rules().any(admits_addresses), " from an address range"),
        Sender::ApplicationBalancer => (rules().next().is_some(), ""),
    };
    let consequence = match sender {
        Sender::Group => "Every VM fails the check, and is restarted over and over.",
        _ => "Every VM fails the check, and gets no traffic.",
    };
    let problem = format!("no security-group rule lets {} reach port {port}", whose(sender));
    (!is_open).then(|| {
        let remedy = format!("correct the check's port, or add a rule for port {port}{source}");
        Rule::BlockedCheck.found(Serious, problem, consequence).or(remedy)
    })
}

/// Whether it admits more than the members of security groups, as `self_security_group` does.
fn admits_addresses(rule: &Ingress) -> bool {
    rule.admits_balancer_probes.contains(&true) || rule.sources.iter().any(|it| it.contains('/'))
}

/// Whether a known rule lets this source reach the port.
pub(super) fn admits(facts: &Facts, port: u32, source: &str) -> bool {
    let rules = facts.ingress.iter().flatten().filter(|rule| rule.ports.contains(&port));
    rules.flat_map(|rule| &rule.sources).any(|it| it == source || it == "0.0.0.0/0")
}

pub(super) fn whose(sender: Sender) -> &'static str {
    if sender == Sender::Group { "the group's health check" } else { "the balancer's check" }
}
