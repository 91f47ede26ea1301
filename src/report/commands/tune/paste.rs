//! A setting as the blocks of a group's definition, in Terraform and in the service's YAML.

use crate::change::Key;
use crate::decide::tuning::Paste;
use crate::input::printable;
use crate::lint::{REPLACES_THE_GROUP, replaces_the_group};
use crate::model::time::seconds;
use crate::model::{Check, Config, GroupSpec, Millis, Sees, Strategy, UpdateAction};

#[derive(Clone, Copy)]
enum Value {
    Count(u32),
    Time(Millis),
    Word(&'static str),
}

/// The deploy policy is written whole, so that pasting it loses nothing that was simulated. Other
/// sections appear if they change, and a key that has none here becomes a comment.
pub(crate) fn paste(config: &Config, changes: &[(String, String)]) -> Paste {
    if config.group.is_of_nodes() {
        return of_nodes(config, changes);
    }
    let (group, policy) = (&config.group, deploy_policy(&config.group));
    let mut paste = Paste {
        terraform: format!("deploy_policy {{\n{}}}\n", attributes(&policy, "  ")),
        yaml: format!("deploy_policy:\n{}", entries(&policy, "  ")),
    };
    // Terraform has no such key.
    paste.yaml += match group.minimal_action {
        Some(UpdateAction::Restart) => "  minimal_action: RESTART\n",
        Some(UpdateAction::Recreate) => "  minimal_action: RECREATE\n",
        None => "",
    };
    let (mut checks_change, mut rest) = (false, String::new());
    for (key, value) in changes {
        match key.split('.').next().unwrap_or_default() {
            "max_unavailable" | "max_expansion" | "max_creating" | "max_deleting" => {}
            "startup_duration" | "strategy" | "events" => {}
            "size" if group.size.is_multiple_of(group.groups()) => {
                add_size(&mut paste, group.size / group.groups());
            }
            "zones" if group.per_zone => {
                rest += &format!("# Also keep a group in each of {}\n", printable(value));
            }
            "zones" => {
                rest +=
                    &format!("# Also change zones to {}, with a subnet in each\n", printable(value))
            }
            "health_check" | "max_checking_health_duration" if !group.health_checks.is_empty() => {
                checks_change = true;
            }
            "balancer" if key == "balancer.sees" && value == Sees::Application.name() => {
                rest += "# Also give the balancer an HTTP check of your application's port\n";
            }
            "balancer" if key == "balancer.locality" && value == "none" => {
                rest += "# Also turn the backend's strict_locality off, with a locality_aware_routing_percent of 0\n";
            }
            _ => {
                let is_total = group.per_zone && key.ends_with("size") && !key.contains("zone");
                let whose = if is_total { ", for all the groups together" } else { "" };
                rest += &format!("# Also change {key} to {}{whose}\n", printable(value));
                if replaces_the_group(key) {
                    rest += &format!("# Take care: {REPLACES_THE_GROUP}\n");
                }
            }
        }
    }
    if checks_change {
        let probe = match changes.iter().any(|(key, _)| key == "health_check") {
            _ if changes.iter().any(|(key, it)| {
                key.starts_with("health_check")
                    && key.ends_with(".sees")
                    && it == Sees::Application.name()
            }) =>
            {
                "# and http_options, with your application's port and path; keep the TCP check beside it"
            }
            true => "# and http_options, with the port and the path of your application",
            false => "# and its http_options or tcp_options, as they are",
        };
        add_checks(&mut paste, group, probe);
    }
    Paste { terraform: paste.terraform + &rest, yaml: paste.yaml + &rest }
}

/// A node group is read only from Terraform.
fn of_nodes(config: &Config, changes: &[(String, String)]) -> Paste {
    let (group, limits) = (&config.group, attributes(&deploy_policy(&config.group)[..2], "  "));
    let mut terraform = format!("deploy_policy {{\n{limits}}}\n");
    for (key, value) in changes.iter().filter(|it| !it.0.starts_with("max_") && it.0 != "events") {
        let path = Key::named(key).and_then(|key| key.nodes).unwrap_or(key);
        let is_total = group.per_zone && key.ends_with("size") && !key.contains("zone");
        let whose = if is_total { ", for all the groups together" } else { "" };
        terraform += &format!("# Also change {path} to {}{whose}\n", printable(value));
    }
    Paste { terraform, yaml: String::new() }
}

fn deploy_policy(group: &GroupSpec) -> Vec<(&'static str, Value)> {
    let settings = group.settings;
    let mut fields = vec![
        ("max_unavailable", Value::Count(settings.max_unavailable)),
        ("max_expansion", Value::Count(settings.max_expansion)),
        ("max_creating", Value::Count(settings.max_creating)),
        ("max_deleting", Value::Count(settings.max_deleting)),
    ];
    if group.startup_duration > 0 {
        fields.push(("startup_duration", Value::Time(group.startup_duration)));
    }
    if settings.strategy == Strategy::Opportunistic {
        fields.push(("strategy", Value::Word("opportunistic")));
    }
    fields
}

fn add_size(paste: &mut Paste, size: u32) {
    paste.terraform += &format!("scale_policy {{\n  fixed_scale {{\n    size = {size}\n  }}\n}}\n");
    paste.yaml += &format!("scale_policy:\n  fixed_scale:\n    size: {size}\n");
}

fn add_checks(paste: &mut Paste, group: &GroupSpec, probe: &str) {
    paste.yaml += "health_checks_spec:\n  health_check_specs:\n";
    for &Check { interval, timeout, unhealthy_threshold, healthy_threshold, .. } in
        &group.health_checks
    {
        let fields = [
            ("interval", Value::Time(interval)),
            ("timeout", Value::Time(timeout)),
            ("unhealthy_threshold", Value::Count(unhealthy_threshold)),
            ("healthy_threshold", Value::Count(healthy_threshold)),
        ];
        paste.terraform +=
            &format!("health_check {{\n{}  {probe}\n}}\n", attributes(&fields, "  "));
        paste.yaml += &format!("    - {}      {probe}\n", entries(&fields, "      ").trim_start());
    }
    if let Some(deadline) = group.max_checking_health_duration {
        let field = [("max_checking_health_duration", Value::Time(deadline))];
        paste.terraform += &attributes(&field, "");
        paste.yaml += &entries(&field, "  ");
    }
}

/// Aligned as `terraform fmt` would have them. Durations are bare seconds.
fn attributes(fields: &[(&str, Value)], indent: &str) -> String {
    let width = fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let line = |(name, value): &(&str, Value)| {
        let value = match *value {
            Value::Count(count) => count.to_string(),
            Value::Time(time) => seconds(time).to_string(),
            Value::Word(word) => format!("\"{word}\""),
        };
        format!("{indent}{name:width$} = {value}\n")
    };
    fields.iter().map(line).collect()
}

fn entries(fields: &[(&str, Value)], indent: &str) -> String {
    let line = |(name, value): &(&str, Value)| {
        let value = match *value {
            Value::Count(count) => count.to_string(),
            Value::Time(time) => format!("{}s", seconds(time)),
            Value::Word(word) => word.to_uppercase(),
        };
        format!("{indent}{name}: {value}\n")
    };
    fields.iter().map(line).collect()
}
