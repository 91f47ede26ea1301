//! Reads a group's size, or its autoscaler.

use super::dialect::Dialect;
use super::field::Field;
use super::queue;
use super::tree::Node;
use crate::model::{Broker, GroupSpec};
use crate::scenario::{Content, Setting, defaults};

pub(super) fn read(policy: &Field, dialect: &Dialect) -> Setting {
    fixed_or(policy, |scale| auto_scale(scale, dialect))
}

pub(super) fn fixed_or(policy: &Field, auto_scale: impl Fn(&Field) -> Setting) -> Setting {
    policy.expect_keys("fixed_scale auto_scale test_auto_scale");
    let (fixed, auto) = (policy.at("fixed_scale"), policy.at("auto_scale"));
    let trial = policy.at("test_auto_scale");
    if trial.exists() {
        trial.warn("only draws charts of advice, and is not simulated");
    }
    match (fixed.each().is_empty(), auto.each().is_empty()) {
        (true, false) => return auto_scale(&auto),
        (false, false) => policy.fail("has both `fixed_scale` and `auto_scale`; keep one"),
        (true, true) if policy.exists() && !fixed.exists() && !auto.exists() => {
            policy.fail("needs `fixed_scale` or `auto_scale`");
        }
        _ => {}
    }
    size(&fixed, "size")
}

fn size(scale: &Field, key: &'static str) -> Setting {
    let size = scale.at(key);
    if !scale.each().is_empty() && (!size.exists() || size.count() == Some(0)) {
        size.fail(&format!("is 0 ({}), which leaves nothing to simulate", size.origin()));
    }
    Setting::count(scale, key, 0)
}

fn auto_scale(scale: &Field, dialect: &Dialect) -> Setting {
    scale.expect_keys(
        "initial_size max_size min_zone_size measurement_duration warmup_duration \
         stabilization_duration auto_scale_type cpu_utilization_rule cpu_utilization_target \
         custom_rules custom_rule",
    );
    let custom = scale.at(dialect.custom_rules);
    let is_workload = |rule: &Field| {
        rule.node().is_some_and(Node::is_map)
            && rule.at("rule_type").word(&["utilization", "workload"]) == Some("workload")
    };
    // Only a workload rule lets a group start empty, so the scenario cannot do without it.
    let is_empty = scale.at("initial_size").count().is_none_or(|size| size == 0);
    let of_queue =
        custom.each().into_iter().find(|rule| is_workload(rule) && queue::counts_jobs(rule));
    let workload =
        of_queue.or(is_empty.then(|| custom.each().into_iter().find(is_workload)).flatten());
    let mut settings = vec![
        match workload {
            Some(_) => Setting::count(scale, "initial_size", 0),
            None => size(scale, "initial_size"),
        },
        Setting::count(scale, "max_size", GroupSpec::LARGEST_IN_SERVICE),
        Setting::count(scale, "min_zone_size", 0),
        Setting::word(scale, "auto_scale_type", &["zonal", "regional"]),
        Setting::duration(scale, "measurement_duration", defaults::MEASUREMENT_DURATION.millis()),
        Setting::duration(scale, "warmup_duration", 0),
    ];
    if scale.at("stabilization_duration").duration().is_some_and(|time| time > 0) {
        settings.push(Setting::duration(scale, "stabilization_duration", 0));
    }
    let cpu = scale.at(dialect.cpu_target);
    if let Some(percent) = cpu.number().filter(|percent| *percent != 0.0) {
        let target = Setting::read("utilization_target", format!("{percent}%"), &cpu);
        settings.push(Setting::of("cpu_utilization_rule", Content::Section(vec![target]), ""));
    }
    if let Some(rule) = workload {
        let target = rule.at("target");
        let metric =
            queue::counts_jobs(&rule).then(|| Setting::read("metric_name", Broker::METRIC, &rule));
        let warning = metric.as_ref().map(|_| queue::WARNING);
        let mut rule = vec![
            Setting::read("rule_type", "workload", &rule),
            Setting::or("target", &target, target.number(), 0.0),
        ];
        rule.extend(metric);
        settings.push(Setting::from_field("custom_rules", Content::Sections(vec![rule]), &custom));
        custom.warn(
            warning.unwrap_or("is taken as one workload rule that counts the requests of `load`"),
        );
    } else if custom.exists() {
        custom.warn("is not simulated; if it counts requests, add it to `custom_rules` by hand");
    }
    Setting::from_field("auto_scale", Content::Section(settings), scale)
}
