//! Turns a group's definition into the settings of a scenario.

use super::dialect::Dialect;
use super::field::{Diagnostics, Field};
use super::resource::Resource;

use super::tree::Node;
use super::{balancer, facts, nodes, scale, sight, state, zones};
use crate::model::{Check, GroupKind};
use crate::scenario::{Content, Definition, Setting};

/// The result must not be used if `notes` has gained an error.
pub(super) fn read(
    resource: &Resource,
    neighbours: &[Resource],
    notes: &Diagnostics,
) -> Definition {
    let dialect = resource.dialect;
    if dialect.kind == GroupKind::Nodes {
        return nodes::read(resource, neighbours, notes);
    }
    let group = Field::root(resource.node.clone(), notes);
    check_layout(&group, dialect);
    let (zones, zones_setting) = zones::read(&group.at("allocation_policy"));
    let (preemptible, preemptible_setting) = preemptible(&group);
    let mut settings =
        vec![scale::read(&group.at("scale_policy"), dialect), zones_setting, preemptible_setting];
    settings.extend(state::read(&group, dialect));
    settings.extend(deploy_policy(&group.at("deploy_policy")));
    settings.extend(healing(&group.at("auto_healing_policy"), dialect));
    let ports = balancer::traffic_ports(resource, neighbours);
    settings.extend(health_checks(&group, dialect, &ports));
    settings.push(balancer::read(&group, resource, neighbours));
    warn_of_state(&group);
    Definition {
        name: resource.name().unwrap_or_else(|| resource.address.clone()),
        zones,
        preemptible,
        kind: GroupKind::Instances,
        settings,
        facts: facts::read(&group, resource, neighbours),
    }
}

pub(super) fn preemptible(group: &Field) -> (bool, Setting) {
    let scheduling = group.at("instance_template.scheduling_policy");
    scheduling.expect_keys("preemptible");
    let field = scheduling.at("preemptible");
    (field.flag().unwrap_or(false), Setting::or("preemptible", &field, field.flag(), false))
}

/// A section that is misspelt or wrongly indented must not pass for one left at its defaults.
fn check_layout(group: &Field, dialect: &Dialect) {
    group.expect_keys(dialect.keys);
    let required = ["scale_policy", "deploy_policy", "allocation_policy"];
    let checks = dialect.checks_section.unwrap_or(dialect.health_checks);
    let optional =
        [checks, dialect.network_balancer, dialect.application_balancer, "auto_healing_policy"];
    let template = group.at("instance_template");
    for section in required.into_iter().chain(optional) {
        if let Some(stray) = template.resembling(section) {
            stray
                .fail(&format!("must be `{section}` at the top of the group, not in the template"));
        } else if required.contains(&section) && !group.at(section).exists() {
            group.at(section).fail("is missing");
        }
    }
    let scheduling = "scheduling_policy";
    let typo = template.resembling(scheduling).filter(|_| !template.has(scheduling));
    if let Some(stray) = typo.or(group.has(scheduling).then(|| group.at(scheduling))) {
        stray.fail(&format!("must be `instance_template.{scheduling}`"));
    }
    if let Some(stray) = template.resembling("preemptible") {
        stray.fail(&format!("must be `instance_template.{scheduling}.preemptible`"));
    }
}

fn deploy_policy(policy: &Field) -> Vec<Setting> {
    policy.expect_keys(
        "max_unavailable max_expansion max_creating max_deleting startup_duration strategy \
         minimal_action",
    );
    let field = policy.at("minimal_action");
    let minimal_action = field.word(&["live_update", "restart", "recreate"]);
    let minimal_action = minimal_action.filter(|action| *action != "live_update");
    let mut settings = vec![
        Setting::count(policy, "max_unavailable", 0),
        Setting::count(policy, "max_expansion", 0),
        Setting::count(policy, "max_creating", 0),
        Setting::count(policy, "max_deleting", 0),
        Setting::duration(policy, "startup_duration", 0),
        Setting::word(policy, "strategy", &["proactive", "opportunistic"]),
    ];
    settings.extend(minimal_action.map(|it| Setting::read("minimal_action", it, &field)));
    settings
}

fn healing(policy: &Field, dialect: &Dialect) -> [Setting; 2] {
    policy.expect_keys("auto_healing_action");
    let rule = "today's rule: replace only a VM that must wait for its restart.\n\
                The earlier one, race, does both and keeps the first to run.";
    let mut action = Setting::word(policy, "auto_healing_action", &["restart", "recreate", "none"]);
    if dialect.is_terraform {
        action.note = "a guess: Terraform cannot set or show it.\n\
                       `yc compute instance-group get` shows the real one."
            .into();
    }
    [Setting::new("healing", "restart-first", rule), action]
}

fn health_checks(group: &Field, dialect: &Dialect, ports: &[Option<u32>]) -> Vec<Setting> {
    let section = dialect.checks_section.map_or_else(|| group.clone(), |key| group.at(key));
    if dialect.checks_section.is_some() {
        section.expect_keys("health_check_specs max_checking_health_duration");
    }
    let listed = group.at(dialect.health_checks);
    let read = |check: &Field| {
        check.expect_keys(
            "interval timeout unhealthy_threshold healthy_threshold http_options tcp_options",
        );
        let mut settings = Setting::check(check, Check::default());
        settings.extend(sight::read(check, ports, "healed"));
        settings
    };
    let mut checks: Vec<_> = listed.each().iter().map(read).collect();
    let content = match checks.len() {
        0 => return vec![Setting::absent("health_check", "none, so a hung VM is never healed")],
        1 => Content::Section(checks.remove(0)),
        _ => Content::Sections(checks),
    };
    vec![
        Setting::from_field("health_check", content, &listed),
        Setting::deadline(&section, "max_checking_health_duration"),
    ]
}

fn warn_of_state(group: &Field) {
    let status = group.at("status");
    if let Some(word @ ("PAUSED" | "STOPPED")) = status.node().and_then(Node::text).as_deref() {
        status.warn(&format!("is {word}, but the group is simulated as active"));
    }
    let disabled = group.at("disable_zone_statuses");
    if disabled.exists() {
        disabled.warn("is not simulated: every zone starts enabled");
    }
}
