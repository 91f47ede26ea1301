//! The rules of a group's security groups that let TCP in. One doubt makes them all unknown, since
//! any rule may be the one that admits a probe.

use std::net::Ipv4Addr;

use super::field::found;
use super::resource::{Resource, Role, referred_to};
use super::tree::Node;
use crate::model::facts::Ingress;

/// Where a network balancer's probes come from. Each is a /24.
const PROBE_RANGES: [Ipv4Addr; 2] =
    [Ipv4Addr::new(198, 18, 235, 0), Ipv4Addr::new(198, 18, 248, 0)];
const PROBE_TARGET: &str = "loadbalancer_healthchecks";

pub(super) fn read(group: &Resource, neighbours: &[Resource]) -> Option<Vec<Ingress>> {
    let mut own = Vec::new();
    for interface in group.node.all("instance_template.network_interface") {
        let ids = interface.get("security_group_ids")?.items().filter(|ids| !ids.is_empty())?;
        for id in ids {
            own.push(referred_to(&id, Role::SecurityGroup, neighbours)?);
        }
    }
    if own.is_empty() || own.iter().any(|it| !it.node.is_map()) {
        return None;
    }
    let mut rules = Vec::from_iter(own.iter().flat_map(|it| found(&it.node, "ingress")));
    for Resource { node, .. } in neighbours.iter().filter(|it| it.role == Role::SecurityRule) {
        let bound =
            referred_to(&node.get("security_group_binding")?, Role::SecurityGroup, neighbours)?;
        if own.iter().any(|it| it.address == bound.address)
            && node.text_at("direction")?.eq_ignore_ascii_case("ingress")
        {
            rules.push(node.clone());
        }
    }
    let mut admitted = Vec::new();
    for rule in rules {
        let protocol = found(&rule.clone().known().ok()?, "protocol").pop();
        let protocol = protocol.map_or(Some("ANY".to_owned()), |it| it.text())?;
        if ["ANY", "TCP", "6"].contains(&&*protocol.to_uppercase()) {
            admitted.push(ingress(&rule)?);
        }
    }
    Some(admitted)
}

fn ingress(rule: &Node) -> Option<Ingress> {
    // A state has -1 for a port that is not set.
    let port = |key| match found(rule, key).pop() {
        Some(written) => written.number().map(|number| number.max(0.0) as u32),
        None => Some(0),
    };
    let ports = match [port("port")?, port("from_port")?, port("to_port")?] {
        [0, from, 0] => from..=u32::from(u16::MAX),
        [0, from, to] => from..=to,
        [one, ..] => one..=one,
    };
    let written =
        ["v4_cidr_blocks", "v6_cidr_blocks", "predefined_target"].map(|it| found(rule, it));
    let peers = found(rule, "security_group_id");
    let peers = peers.iter().map(|id| id.text().or_else(|| id.resources().pop()));
    let sources: Vec<_> =
        written.iter().flatten().map(Node::text).chain(peers).collect::<Option<_>>()?;
    let is_admitted = |range| sources.iter().any(|it| it == PROBE_TARGET || covers(it, range));
    Some(Ingress { ports, admits_balancer_probes: PROBE_RANGES.map(is_admitted), sources })
}

fn covers(block: &str, range: Ipv4Addr) -> bool {
    let Some((address, length)) = block.trim().split_once('/') else { return false };
    match (address.parse::<Ipv4Addr>(), length.parse::<u32>()) {
        (Ok(address), Ok(length @ ..=24)) => {
            (address.to_bits() ^ range.to_bits()).leading_zeros() >= length
        }
        _ => false,
    }
}
