//! Finds the balancer in front of a group, whose check is in a resource of its own.

use std::collections::BTreeSet;

use super::field::Field;
use super::resource::{Resource, Role};
use super::setting::Setting;
use super::tree::Node;
use crate::model::Check;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Network,
    Application,
}

/// The block of a balancer that sends traffic to the group.
struct Attachment<'a> {
    kind: Kind,
    balancer: &'a Resource,
    block: Node,
    /// Through a target group that lists the VMs' addresses, of which the group knows nothing.
    is_hand_made: bool,
}

pub(super) fn read(group: &Field, resource: &Resource, neighbours: &[Resource]) -> Setting {
    let link = link(group, resource);
    let mut found = attachments(resource, neighbours);
    // The balancer that the group waits for comes first.
    let own_kind = link.as_ref().map(|(kind, _)| *kind);
    found.retain(|it| it.is_hand_made || Some(it.kind) == own_kind);
    found.sort_by_key(|it| (Some(it.kind) != own_kind, it.is_hand_made, it.kind));
    let Some(kind) = own_kind.or(found.first().map(|first| first.kind)) else {
        return Setting::absent("balancer", "none");
    };
    let (first, others) = match found.split_first() {
        Some((first, others)) if first.kind == kind => (Some(first), others),
        _ => (None, found.as_slice()),
    };
    for other in others {
        other.field(group).warn("also sends traffic to the group; only one balancer is simulated");
    }
    let block = first.map(|first| first.field(group));
    let link = link.map(|(_, link)| link);
    let name = if kind == Kind::Network { "network" } else { "application" };
    let origin = link.as_ref().or(block.as_ref()).map(Field::origin).unwrap_or_default();
    let mut settings = vec![Setting::new("kind", name, origin)];
    match (&block, &link) {
        (Some(block), _) => settings.extend(check(block, kind)),
        (None, Some(link)) => {
            link.warn("has its check in a balancer that is not here, so the default is assumed");
            settings.extend(Setting::check(&link.at("healthcheck"), Check::default()));
        }
        (None, None) => {}
    }
    settings.extend(waiting(link.as_ref()));
    let note = first.map(|first| first.balancer.address.clone()).unwrap_or_default();
    Setting::section("balancer", settings, note)
}

/// The group's own block for a balancer.
fn link<'a>(group: &Field<'a>, resource: &Resource) -> Option<(Kind, Field<'a>)> {
    let network = group.at(resource.dialect.network_balancer);
    let application = group.at(resource.dialect.application_balancer);
    let (kind, link) = match (network.exists(), application.exists()) {
        (false, false) => return None,
        (false, true) => (Kind::Application, application),
        (true, has_both) => {
            if has_both {
                application.warn("is not simulated beside a network balancer");
            }
            (Kind::Network, network)
        }
    };
    link.expect_keys(
        "target_group_spec target_group_name target_group_description target_group_labels \
         target_group_id status_message max_opening_traffic_duration ignore_health_checks",
    );
    Some((kind, link))
}

fn waiting(link: Option<&Field>) -> Vec<Setting> {
    const IGNORE: &str = "ignore_health_checks";
    let Some(link) = link else {
        return vec![Setting::new(
            IGNORE,
            true,
            "the group does not wait for a hand-made target group",
        )];
    };
    let ignore = link.at(IGNORE);
    vec![
        Setting::or(IGNORE, &ignore, ignore.flag(), false),
        Setting::deadline(link, "max_opening_traffic_duration"),
    ]
}

fn check(block: &Field, kind: Kind) -> Vec<Setting> {
    let listed = block.at("healthcheck");
    let checks = listed.each();
    if let Some(second) = checks.get(1) {
        second.warn("is not simulated: only the balancer's first check is");
    }
    let Some(check) = checks.first() else {
        block.warn("has no check, which cannot be simulated, so the default one is assumed");
        return Setting::check(&listed, Check::default());
    };
    check.expect_keys(
        "name interval timeout unhealthy_threshold healthy_threshold http_options tcp_options \
         interval_jitter_percent healthcheck_port http_healthcheck grpc_healthcheck \
         stream_healthcheck transport_settings",
    );
    if kind == Kind::Network {
        return Setting::check(check, Check::default());
    }
    let single = Check { unhealthy_threshold: 1, healthy_threshold: 1, ..Check::default() };
    let mut settings = Setting::check(check, single);
    let balancing = block.at("load_balancing_config");
    let panic = balancing.at("panic_threshold");
    let percent = |percent| format!("{percent}%");
    settings.push(Setting::or("panic_threshold", &panic, panic.count().map(percent), percent(0)));
    let locality = ["locality_aware_routing_percent", "strict_locality"].map(|k| balancing.at(k));
    for extra in locality.iter().chain([&check.at("interval_jitter_percent")]) {
        let value = extra.node().and_then(Node::text);
        if value.is_some_and(|value| value != "0" && value != "false") {
            extra.warn("is not simulated");
        }
    }
    settings
}

impl Attachment<'_> {
    fn field<'a>(&self, group: &Field<'a>) -> Field<'a> {
        group.beside(self.block.clone(), &self.balancer.address)
    }
}

/// Follows the references, since a directory may hold the balancer of something else.
fn attachments<'a>(group: &Resource, neighbours: &'a [Resource]) -> Vec<Attachment<'a>> {
    let own = handles(
        group,
        "load_balancer.target_group_id application_load_balancer.target_group_id \
         load_balancer.target_group_name application_load_balancer.target_group_name",
    );
    let vms = handles(group, "instances.network_interface.ip_address");
    let lists_vms = |it: &&Resource| {
        it.role == Role::TargetGroup && mentions(&it.node, "target.address target.ip_address", &vms)
    };
    let hand_made = neighbours.iter().filter(lists_vms).flat_map(|it| handles(it, "id")).collect();
    let mut found = Vec::new();
    for balancer in neighbours {
        let (kind, blocks) = match balancer.role {
            Role::NetworkBalancer => (Kind::Network, "attached_target_group"),
            Role::BackendGroup => (Kind::Application, "http_backend grpc_backend stream_backend"),
            _ => continue,
        };
        for block in blocks.split(' ').flat_map(|path| balancer.node.all(path)) {
            let targets = |handles| mentions(&block, "target_group_id target_group_ids", handles);
            let is_hand_made = targets(&hand_made);
            if is_hand_made || targets(&own) {
                found.push(Attachment { kind, balancer, block, is_hand_made });
            }
        }
    }
    found
}

/// What may stand for a resource: its address, and the ids and names at these paths.
fn handles(resource: &Resource, paths: &str) -> BTreeSet<String> {
    let ids = paths.split(' ').flat_map(|path| resource.node.all(path)).filter_map(|id| id.text());
    ids.filter(|id| !id.is_empty()).chain([resource.address.clone()]).collect()
}

fn mentions(node: &Node, paths: &str, handles: &BTreeSet<String>) -> bool {
    // A list of blocks may be unknown as a whole, and still be known to come from a resource.
    let heads = paths.split(' ').filter_map(|path| Some(path.split_once('.')?.0));
    let values = paths.split(' ').chain(heads).flat_map(|path| node.all(path));
    let mut names = values.flat_map(|value| value.resources().into_iter().chain(value.text()));
    names.any(|name| handles.contains(&name))
}
