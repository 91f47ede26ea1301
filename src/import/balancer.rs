//! Finds the balancer in front of a group, whose check is in a resource of its own.

use std::collections::BTreeSet;

use super::field::Field;
use super::resource::{Resource, Role};
use super::sight;
use super::tree::Node;
use crate::model::BalancerKind as Kind;
use crate::scenario::{Content, Setting, Word};

const ADDRESSES: &str = "target.address target.ip_address";
const TARGET_GROUPS: &str = "target_group_id target_group_ids";

/// The block of a balancer that sends traffic to the group.
struct Attachment<'a> {
    kind: Kind,
    balancer: &'a Resource,
    block: Node,
    /// Through a target group that lists the VMs' addresses, of which the group knows nothing.
    is_hand_made: bool,
}

pub(super) fn read(group: &Field, resource: &Resource, neighbours: &[Resource]) -> Setting {
    let (mut found, untraced) = attachments(resource, neighbours);
    let mut link = link(group, resource, &found);
    let own_kind = link.as_ref().map(|(kind, _)| *kind);
    rank(&mut found, own_kind);
    let first = found.first();
    for doubt in untraced.iter().filter(|_| first.is_none()) {
        doubt.field(group).warn(
            "may send traffic to the group, so its check may have been missed: its targets cannot \
             be traced, as through a plan's locals and dynamic blocks; import a state or the .tf files",
        );
    }
    let Some(kind) = first.map(|first| first.kind).or(own_kind) else {
        return Setting::absent(
            "balancer",
            if untraced.is_empty() { "none" } else { "none found" },
        );
    };
    if let Some(first) = first.filter(|first| first.is_hand_made) {
        first.field(group).warn(
            "has a hand-made target group: a replacement VM has a new address, and gets no \
             traffic until the next apply",
        );
        if let Some((_, unused)) = link.take() {
            unused.warn("makes a target group that no balancer here uses, and is not simulated");
        }
    }
    if let Some(Attachment { balancer, .. }) = first
        && let Some(kind) =
            balancer.node.get("type").filter(|it| it.text().as_deref() == Some("internal"))
    {
        group.beside(kind, &balancer.address).warn(
"is internal, and is assumed to act as an external one, which sends to every zone alike");
    }
    for other in found.iter().skip(1) {
        other.field(group).warn("also sends traffic to the group; only one balancer is simulated");
    }
    let block = first.map(|first| first.field(group));
    let link = link.map(|(_, link)| link);

    let origin = link.as_ref().or(block.as_ref()).map(Field::origin).unwrap_or_default();
    let mut settings = vec![Setting::new("kind", kind.word(), origin)];
    match (&block, &link) {
        (Some(block), _) => settings.extend(check(block, kind, &found[0].ports())),
        (None, Some(link)) => {
            link.warn("has its check in a balancer that is not here, so the default is assumed");
            settings.extend(Setting::check(&link.at("healthcheck"), kind.default_check()));
        }
        (None, None) => {}
    }
    settings.extend(match kind {
        Kind::Network => Some(convergence()),
        Kind::Application => block.as_ref().map(locality),
    });
    settings.push(Setting::absent("lag", "0s; give it if traffic still comes to a VM that stops"));
    settings.extend(waiting(link.as_ref()));
    let note = first.map(|first| first.balancer.address.clone()).unwrap_or_default();
    Setting::of("balancer", Content::Section(settings), note)
}

/// Each is None if it is unknown.
pub(super) fn traffic_ports(group: &Resource, neighbours: &[Resource]) -> Vec<Option<u32>> {
    attachments(group, neighbours).0.iter().flat_map(Attachment::ports).collect()
}

/// The balancer that is simulated, and its block that sends traffic to the group.
pub(super) fn backend<'a>(
    group: &Field,
    resource: &Resource,
    neighbours: &'a [Resource],
) -> Option<(Kind, &'a Resource, Node)> {
    let (mut found, _) = attachments(resource, neighbours);
    let own_kind = link(group, resource, &found).map(|(kind, _)| kind);
    rank(&mut found, own_kind);
    found.into_iter().next().map(|it| (it.kind, it.balancer, it.block))
}

/// The balancer that the group waits for comes first.
fn rank(found: &mut Vec<Attachment>, own_kind: Option<Kind>) {
    found.retain(|it| it.is_hand_made || Some(it.kind) == own_kind);
    found.sort_by_key(|it| (it.is_hand_made, Some(it.kind) != own_kind, it.kind != Kind::Network));
}

/// The group's own block for a balancer.
fn link<'a>(
    group: &Field<'a>,
    resource: &Resource,
    found: &[Attachment],
) -> Option<(Kind, Field<'a>)> {
    let is_used = |kind| found.iter().any(|it| it.kind == kind && !it.is_hand_made);
    let network = group.at(resource.dialect.network_balancer);
    let application = group.at(resource.dialect.application_balancer);
    let (kind, link) = match (network.exists(), application.exists()) {
        (false, false) => return None,
        (false, true) => (Kind::Application, application),
        (true, true) if is_used(Kind::Application) && !is_used(Kind::Network) => {
            network.warn("is not simulated beside an application balancer");
            (Kind::Application, application)
        }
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
        return vec![
            Setting::new("hand_made_targets", true, "a replacement VM is not among them"),
            Setting::new(IGNORE, true, "the group does not wait for a hand-made target group"),
        ];
    };
    let ignore = link.at(IGNORE);
    vec![
        Setting::or(IGNORE, &ignore, ignore.flag(), false),
        Setting::deadline(link, "max_opening_traffic_duration"),
    ]
}

fn check(block: &Field, kind: Kind, ports: &[Option<u32>]) -> Vec<Setting> {
    let listed = block.at("healthcheck");
    let checks = listed.each();
    if let Some(second) = checks.get(1) {
        second.warn("is not simulated: only the balancer's first check is");
    }
    let Some(check) = checks.first() else {
        if kind == Kind::Application {
            let note = format!("{} has no healthcheck, so no target is ejected", block.origin());
            return vec![Setting::new("checks", false, note)];
        }
        block.warn("has no check, though a network balancer needs one; the default is assumed");
        return Setting::check(&listed, kind.default_check());
    };
    check.expect_keys(
        "name interval timeout unhealthy_threshold healthy_threshold http_options tcp_options \
         interval_jitter_percent healthcheck_port http_healthcheck grpc_healthcheck \
         stream_healthcheck transport_settings",
    );
    let mut settings = Setting::check(check, kind.default_check());
    settings.extend(sight::read(check, ports, "ejected"));
    if kind == Kind::Network {
        return settings;
    }
    let panic = block.at("load_balancing_config.panic_threshold");
    let percent = |percent| format!("{percent}%");
    settings.push(Setting::or("panic_threshold", &panic, panic.count().map(percent), percent(0)));
    let jitter = check.at("interval_jitter_percent");
    if jitter.node().and_then(Node::text).is_some_and(|value| value != "0") {
        jitter.warn("is not simulated");
    }
    settings
}

fn convergence() -> Setting {
    let range = vec![Setting::new("min", "0s", ""), Setting::new("max", "2m", "")];
    let note = "a guess: routes follow a zone's last or first VM in up to 2 minutes";
    let uniform = Setting::of("uniform", Content::Section(range), "");
    Setting::of("convergence", Content::Section(vec![uniform]), note)
}

/// Clients come to every zone alike, so any percentage gives the zones equal shares.
fn locality(block: &Field) -> Setting {
    let strict = block.at("load_balancing_config.strict_locality");
    let percent = block.at("load_balancing_config.locality_aware_routing_percent");
    if strict.flag() == Some(true) {
        return Setting::read("locality", "strict", &strict);
    }
    let by_zone = percent.count().filter(|percent| *percent > 0).map(|_| "zone");
    Setting::or("locality", &percent, by_zone, "none")
}

impl Attachment<'_> {
    /// Those of the VMs that it sends traffic to. A listener's own port is the default.
    fn ports(&self) -> Vec<Option<u32>> {
        if self.kind == Kind::Application {
            return vec![self.block.get("port").and_then(|it| it.port())];
        }
        let target = |listener: &Node| {
            let is_set = |port: &Node| !port.is_null() && port.number() != Some(0.0);
            listener.get("target_port").filter(is_set).or_else(|| listener.get("port"))?.port()
        };
        self.balancer.node.all("listener").iter().map(target).collect()
    }

    fn field<'a>(&self, group: &Field<'a>) -> Field<'a> {
        group.beside(self.block.clone(), &self.balancer.address)
    }
}

/// Follows the references, since a directory may hold the balancer of something else. The
/// second list has the blocks whose references lead nowhere.
fn attachments<'a>(
    group: &Resource,
    neighbours: &'a [Resource],
) -> (Vec<Attachment<'a>>, Vec<Attachment<'a>>) {
    let own = handles(
        group,
        "load_balancer.target_group_id application_load_balancer.target_group_id \
         load_balancer.target_group_name application_load_balancer.target_group_name",
    );
    let vms = handles(group, "instances.network_interface.ip_address");
    let target_groups = |lists: &dyn Fn(&Node) -> bool| {
        let such = neighbours.iter().filter(|it| it.role == Role::TargetGroup && lists(&it.node));
        such.flat_map(|it| handles(it, "id")).collect()
    };
    let hand_made = target_groups(&|it| mentions(it, ADDRESSES, &vms));
    let unclear = target_groups(&|it| is_untraced(it, ADDRESSES));

    let (mut found, mut untraced) = (Vec::new(), Vec::new());
    for balancer in neighbours {
        let (kind, blocks) = match balancer.role {
            Role::NetworkBalancer => (Kind::Network, "attached_target_group"),
            Role::BackendGroup => (Kind::Application, "http_backend grpc_backend stream_backend"),
            _ => continue,
        };
        for block in blocks.split(' ').flat_map(|path| balancer.node.all(path)) {
            let targets = |handles| mentions(&block, TARGET_GROUPS, handles);
            let is_hand_made = targets(&hand_made);
            if is_hand_made || targets(&own) {
                found.push(Attachment { kind, balancer, block, is_hand_made });
            } else if targets(&unclear) || is_untraced(&block, TARGET_GROUPS) {
                untraced.push(Attachment { kind, balancer, block, is_hand_made });
            }
        }
    }
    (found, untraced)
}

/// What may stand for a resource: its address, and the ids and names at these paths.
fn handles(resource: &Resource, paths: &str) -> BTreeSet<String> {
    let ids = paths.split(' ').flat_map(|path| resource.node.all(path)).filter_map(|id| id.text());
    ids.chain([resource.address.clone()]).collect()
}

/// A list of blocks may be unknown as a whole, and still be known to come from a resource.
fn values(node: &Node, paths: &str) -> Vec<Node> {
    let heads = paths.split(' ').filter_map(|path| Some(path.split_once('.')?.0));
    paths.split(' ').chain(heads).flat_map(|path| node.all(path)).collect()
}

fn mentions(node: &Node, paths: &str, handles: &BTreeSet<String>) -> bool {
    let values = values(node, paths).into_iter();
    let mut names = values.flat_map(|value| value.resources().into_iter().chain(value.text()));
    names.any(|name| handles.contains(&name))
}

fn is_untraced(node: &Node, paths: &str) -> bool {
    let leads_nowhere = |it: &Node| it.unknown().is_some_and(|why| why.resources.is_empty());
    leads_nowhere(node) || values(node, paths).iter().any(leads_nowhere)
}
