//! What a patch leaves to its user, and the comments that it carries.

use super::RECOMMENDED;
use crate::import::patch::{Entry, Obstacle, Work};
use crate::input::printable;
use crate::lint::REPLACES_THE_GROUP;
use crate::report::words::listed;
use crate::report::wrap::indented;
use crate::scenario::{Reference, flow_list, flow_scalar};

pub(crate) enum ToDo {
    /// Changes that belong together.
    ByHand(Vec<Entry>, Vec<Obstacle>),
    /// Let a new check through to its port.
    SecurityGroups,
    /// A key that no definition has, and its value.
    InScenario(String, String),
    /// State this `slo.min_serving`.
    Slo(u32),
}

pub(crate) fn left_to_do(to_do: &[ToDo]) -> Vec<String> {
    let line = |item: &ToDo| match item {
        ToDo::ByHand(entries, obstacles) => by_hand(entries, obstacles),
        ToDo::SecurityGroups => {
            "First make sure that the VMs' security groups let the new check reach its port."
                .to_owned()
        }
        ToDo::InScenario(key, _) if key == "events" => {
            format!("Take the scenario's events from {RECOMMENDED}, where they suit the change.")
        }
        ToDo::InScenario(key, value) => format!("By hand, set {key} to {value}."),
        ToDo::Slo(count) => format!(
            "State `slo: {{min_serving: {count}}}` in the group's scenario. Otherwise the SLO grows \
             with the group, and tune asks for more VMs again."
        ),
    };
    to_do.iter().map(|item| printable(&line(item))).collect()
}

/// `patch` skips what comes before the first file.
pub(crate) fn patch_heading(left_to_do: &[String]) -> String {
    let mut text =
        "# What `mendsim tune` recommends. Apply it with `patch -p1`, where tune ran.\n".to_owned();
    if !left_to_do.is_empty() {
        text += "#\n# Left to do, with the lines as they are before the patch:\n";
    }
    text.extend(left_to_do.iter().map(|line| indented("# - ", "#   ", line)));
    text + "\n"
}

/// The file that keeps the SLO where it was.
pub(crate) fn team_scenario(name: &str, from: &Reference, min_serving: u32) -> String {
    let name = flow_scalar(name);
    let keys = [
        Some(format!("path: {}", flow_scalar(&from.path))),
        from.group.as_ref().map(|it| format!("group: {}", flow_scalar(it))),
        (!from.var_files.is_empty()).then(|| format!("var_files: {}", flow_list(&from.var_files))),
    ];
    let from = Vec::from_iter(keys.into_iter().flatten()).join(", ");
    format!(
        "name: {name}\ngroup:\n  from: {{{from}}}\n\
         # Please confirm the SLO: how many VMs must serve. This is only mendsim's default for the\n\
         # group's earlier size. It is stated so that it does not grow with the group.\n\
         # If the VMs are a quorum, as in etcd, write `majority`.\n\
         slo: {{min_serving: {min_serving}}}\n\
         events:\n  - {{kind: typical}}\n"
    )
}

fn by_hand(entries: &[Entry], obstacles: &[Obstacle]) -> String {
    let at_one_place = |entries: &[Entry]| {
        let actions = Vec::from_iter(entries.iter().map(|it| action(&it.work)));
        format!("at {}, {}", entries[0].place, actions.join(", and "))
    };
    let places = Vec::from_iter(entries.chunk_by(|a, b| a.place == b.place).map(at_one_place));
    let mut text = format!("By hand, {}.", places.join("; "));
    for (index, obstacle) in obstacles.iter().enumerate() {
        if !obstacles[..index].contains(obstacle) {
            text += &format!(" {}", reason(obstacle));
        }
    }
    text
}

fn action(work: &Work) -> String {
    match work {
        Work::Set { name, now: Some(now), new } => format!("change {name} from {now} to {new}"),
        Work::Set { name, now: None, new } => format!("set {name} to {new}"),
        Work::Zones { now, new, added } if added.is_empty() => {
            format!("change zones from {now} to {new}")
        }
        Work::Zones { now, new, added } => {
            format!("change zones from {now} to {new}, with a subnet in {}", listed(added))
        }
        Work::Groups(zones) => format!("keep a group in each of {}", listed(zones)),
        Work::Check { numbers, port, path, is_second } => format!(
            "add a health check{} with {}, and http_options with port {} and path {}",
            if *is_second { " beside the TCP one," } else { "" },
            numbers.join(", "),
            port.map_or("PORT".to_owned(), |it| it.to_string()),
            path.as_deref().unwrap_or("PATH"),
        ),
        Work::BalancerCheck => "make the balancer's check ask HTTP, at PORT and PATH".to_owned(),
    }
}

fn reason(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::NoPlace => "No literal was found that gives this value alone.".into(),
        Obstacle::Flag(flag) => format!("The value comes from {flag}."),
        Obstacle::Placeholder => "The value is a placeholder, which is filled in elsewhere.".into(),
        Obstacle::SideEffect(other) | Obstacle::Environment(other) => {
            format!("Take care: an edit there also changes {other}.")
        }
        Obstacle::Unsearched(cause) => {
            format!("The repository was not searched for other users of the file: {cause}.")
        }
        Obstacle::Private => "A patch would show a comment, or text that may be secret.".into(),
        Obstacle::Ambiguous => {
            "A patch could miss the place.".into()
        }
        Obstacle::Outside => "The file is outside this folder; run tune in one that holds it.".into(),
        Obstacle::Downloaded => "The file belongs to a downloaded module.".into(),
        Obstacle::Link => "The file is a link, which other folders may share.".into(),
        Obstacle::NotUtf8 => "The file is not UTF-8, so `patch` cannot edit it.".into(),
        Obstacle::NotInTerraform => "Terraform has no such key, so use `yc`.".into(),
        Obstacle::ReplacesGroup => format!("{REPLACES_THE_GROUP}."),
        Obstacle::NeverSent => {
            "Terraform does not send a change of application_load_balancer, so use `yc`.".into()
        }
        Obstacle::Overridden(key) => {
            format!("The scenario or --set gives {key} a value that wins over the definition's.")
        }
        Obstacle::NoEndpoint => {
            "At which port and path does the application answer 200, over plain HTTP/1.1? A wrong one fails every VM. The path must not depend on another service."
                .into()
        }
        Obstacle::UnnamedZone => {
            "zone-N stands for a name that is unknown or sensitive, so pick other zones than that.".into()
        }
        Obstacle::NoSpareZone => {
            "new-zone-N is any zone with the group's platform.".into()
        }
        Obstacle::NoSubnet => "The group's subnet_ids show no subnet there.".into(),
        Obstacle::MayRunOnce => {
            "May two VMs run at once? With one VM and no balancer, this may be a job that must run once.".into()
        }
        Obstacle::Unsafe(harm) => format!("Make it last, since on its own it does harm: {harm}."),
    }
}
