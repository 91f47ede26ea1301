//! What a patch leaves to its user.

use super::advice::{RECOMMENDED, shown};
use crate::import::patch::{Barred, Chore, Obstacle};
use crate::input::printable;
use crate::lint::REPLACES_THE_GROUP;
use crate::report::results::layout::indented;
use crate::report::words::listed;

pub(super) const ANY_ZONE: &str =
    "turn the backend's strict_locality off, with a locality_aware_routing_percent of 0";

pub(crate) fn left_to_do(chores: &[Chore]) -> Vec<String> {
    let mut rest = Vec::from_iter(chores);
    let mut lines = Vec::new();
    while !rest.is_empty() {
        lines.push(match rest.remove(0) {
            Chore::Subnets(zones) => format!(
                "Give the group a subnet in {}, and list {} in its subnet_ids. The patch adds only \
                 the {}.",
                listed(zones),
                if zones.len() > 1 { "them" } else { "it" },
                if zones.len() > 1 { "zones" } else { "zone" },
            ),
            Chore::Variables(names) => format!(
                "Set the new variable{} {}: the definition does not say where the application \
                 answers HTTP with 200. With a wrong value, every VM fails the check.",
                if names.len() > 1 { "s" } else { "" },
                listed(names)
            ),
            Chore::SecurityGroups(port) => format!(
                "Make sure that the VMs' security groups let the cloud's health checks reach {}, \
                 or every VM fails the check.",
                port.map_or("the check's port".to_owned(), |port| format!("port {port}"))
            ),
            Chore::Unwritten { key, .. } if key == "events" => {
                format!("Take the scenario's events from {RECOMMENDED}, where they suit the change.")
            }
            first @ Chore::Unwritten { obstacle, .. } => {
                let is_alike = |it: &mut &Chore| matches!(it, Chore::Unwritten { key, obstacle: other, .. } if key != "events" && reason(other) == reason(obstacle));
                let alike = [first].into_iter().chain(rest.extract_if(.., is_alike));
                format!("By hand, {}: {}.", listed(&Vec::from_iter(alike.filter_map(action))), reason(obstacle))
            }
        });
    }
    lines.iter().map(|line| printable(line)).collect()
}

/// `patch` skips what comes before the first file.
pub(crate) fn patch_heading(left_to_do: &[String]) -> String {
    let mut text =
        "# What `mendsim tune` recommends. Apply it with `patch -p1`, where tune ran.\n".to_owned();
    if !left_to_do.is_empty() {
        text += "#\n# Left to do:\n";
    }
    text.extend(left_to_do.iter().map(|line| indented("# - ", "#   ", line)));
    text + "\n"
}

fn action(chore: &Chore) -> Option<String> {
    let Chore::Unwritten { key, value, .. } = chore else { return None };
    Some(match key.as_str() {
        "health_check" if value.is_object() => {
            format!("add a health check {} with http_options", shown(value))
        }
        "zones" => format!("set zones to {} with a subnet in each", shown(value)),
        "balancer.sees" if value == "application" => {
            "give the balancer an HTTP check of the application's port".to_owned()
        }
        "balancer.locality" if value == "none" => ANY_ZONE.to_owned(),
        _ if key.ends_with(".sees") && value == "application" => {
            "give the health check http_options in place of tcp_options".to_owned()
        }
        _ => format!("set {key} to {}", shown(value)),
    })
}

fn reason(obstacle: &Obstacle) -> String {
    let file = |place: &str| place.rsplit_once(':').map_or(place, |(file, _)| file).to_owned();
    match obstacle {
        Obstacle::NoSuchKey => "no definition has such a key".into(),
        Obstacle::NotInTerraform => "Terraform has no such key, so use `yc`".into(),
        Obstacle::ReplacesGroup => REPLACES_THE_GROUP.into(),
        Obstacle::Overridden => {
            "the scenario or --set gives another value, which wins over the definition's".into()
        }
        Obstacle::NoPlace => "no safe way to write it was found".into(),
        Obstacle::Flag(flag) => format!("the value comes from {flag}"),
        Obstacle::Placeholder(place) => {
            format!("{place} has a placeholder, which is filled in elsewhere")
        }
        Obstacle::File(place, Barred::Outside) => format!(
            "{} is outside this folder. For a patch, run tune in a folder that holds it",
            file(place)
        ),
        Obstacle::File(place, Barred::Downloaded) => {
            format!("{} belongs to a downloaded module", file(place))
        }
        Obstacle::File(place, Barred::Shared) => {
            format!("other configurations use {} too", file(place))
        }
        Obstacle::File(place, Barred::Link) => {
            format!("{} is a link, which other folders may share", file(place))
        }
        Obstacle::File(place, Barred::NotUtf8) => {
            format!("{} is not UTF-8, so `patch` cannot edit it", file(place))
        }
        Obstacle::Shared(place) => format!("an edit at {place} would change something else too"),
        Obstacle::Private(place) => {
            format!("an edit at {place} would show text that may be secret")
        }
        Obstacle::NoEndpoint => {
            "the definition does not say where the application answers HTTP with 200".into()
        }
        Obstacle::UnnamedZone => "zone-N stands for a name that is unknown or sensitive, so pick \
                                  as many other zones as are added here"
            .into(),
        Obstacle::NeedsCheck => "it is valid only once the group has a health check".into(),
    }
}
