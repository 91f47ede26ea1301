//! The rules of a group's security groups that let TCP in. One that is unknown may be the one that
//! admits a probe, so it is taken to admit everything.

use std::net::Ipv4Addr;

use super::resource::{Resource, Role, referred_to};
use super::tree::Node;
use crate::model::facts::Ingress;

/// Where a network balancer's probes come from. Each is a /24.
const PROBE_RANGES: [Ipv4Addr; 2] =
    [Ipv4Addr::new(198, 18, 235, 0), Ipv4Addr::new(198, 18, 248, 0)];
const PROBE_TARGET: &str = "loadbalancer_healthchecks";

pub(super) fn read(group: &Resource, neighbours: &[Resource]) -> Option<Vec<Ingress>> {
    let ids = group.node.all("instance_template.network_interface.security_group_ids");
    if ids.is_empty() {
        return None;
    }
    let named = |id: &Node| referred_to(id, Role::SecurityGroup, neighbours);
    let own = Vec::from_iter(ids.iter().map(|id| named(id).filter(|it| it.node.is_map())));
    // Here None is a rule that is unknown.
    let mut rules = Vec::new();
    for security_group in &own {
        match security_group {
            Some(known) => rules.extend(known.node.all("ingress").into_iter().map(Some)),
            None => rules.push(None),
        }
    }
    // An interface with no security group has the network's default one.
    let mut interfaces = group.node.all("instance_template.network_interface").into_iter();
    rules.extend(interfaces.any(|it| it.all("security_group_ids").is_empty()).then_some(None));
    let applies = |rule: &Node| {
        let bound = named(&rule.get("security_group_binding")?)?;
        let is_own = own.iter().flatten().any(|it| it.address == bound.address);
        Some(is_own && rule.text_at("direction")?.eq_ignore_ascii_case("ingress"))
    };
    for Resource { node, .. } in neighbours.iter().filter(|it| it.role == Role::SecurityRule) {
        match applies(node) {
            Some(false) => {}
            known => rules.push(known.map(|_| node.clone())),
        }
    }
    let admitted = |rule: Option<Node>| match rule.as_ref().and_then(admits_tcp) {
        Some(false) => None,
        known => Some(known.and(rule.as_ref()).and_then(ingress).unwrap_or_else(unknown)),
    };
    Some(rules.into_iter().filter_map(admitted).collect())
}

fn admits_tcp(rule: &Node) -> Option<bool> {
    let protocol = rule.clone().known().ok()?.all("protocol").pop();
    let protocol = protocol.map_or(Some("ANY".to_owned()), |it| it.text())?;
    Some(["ANY", "TCP", "6"].contains(&&*protocol.to_uppercase()))
}

fn unknown() -> Ingress {
    let (ports, sources) = (0..=u32::from(u16::MAX), vec!["unknown".to_owned()]);
    Ingress { ports, sources, admits_balancer_probes: [true; 2] }
}

fn ingress(rule: &Node) -> Option<Ingress> {
    // A state has -1 for a port that is not set.
    let port = |key| match rule.all(key).pop() {
        Some(written) => written.number().map(|number| number.max(0.0) as u32),
        None => Some(0),
    };
    let ports = match [port("port")?, port("from_port")?, port("to_port")?] {
        [0, from, 0] => from..=u32::from(u16::MAX),
        [0, from, to] => from..=to,
        [one, ..] => one..=one,
    };
    let written = ["v4_cidr_blocks", "v6_cidr_blocks", "predefined_target"].map(|it| rule.all(it));
    let peers = rule.all("security_group_id");
    let peers = peers.iter().map(Node::id);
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
