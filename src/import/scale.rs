//! Reads a group's size, or its autoscaler.

use super::dialect::Dialect;
use super::field::Field;
use super::setting::Setting;
use crate::model::GroupSpec;
use crate::model::time::MINUTE;

pub(super) fn read(policy: &Field, dialect: &Dialect) -> Setting {
    policy.expect_keys("fixed_scale auto_scale test_auto_scale");
    let (fixed, auto) = (policy.at("fixed_scale"), policy.at("auto_scale"));
    let trial = policy.at("test_auto_scale");
    if trial.exists() {
        trial.warn("only draws charts of advice, and is not simulated");
    }
    match (fixed.each().is_empty(), auto.each().is_empty()) {
        (true, false) => return auto_scale(&auto, dialect),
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
    let mut settings = vec![
        size(scale, "initial_size"),
        Setting::count(scale, "max_size", GroupSpec::LARGEST_IN_SERVICE),
        Setting::count(scale, "min_zone_size", 0),
        Setting::word(scale, "auto_scale_type", &["zonal", "regional"]),
        Setting::duration(scale, "measurement_duration", MINUTE),
        Setting::duration(scale, "warmup_duration", 0),
    ];
    if scale.at("stabilization_duration").duration().is_some_and(|time| time > 0) {
        settings.push(Setting::duration(scale, "stabilization_duration", 0));
    }
    let cpu = scale.at(dialect.cpu_target);
    if let Some(percent) = cpu.number().filter(|percent| *percent != 0.0) {
        let target = Setting::new("utilization_target", format!("{percent}%"), cpu.origin());
        settings.push(Setting::section("cpu_utilization_rule", vec![target], String::new()));
    }
    let custom = scale.at(dialect.custom_rules);
    if custom.exists() {
        custom.warn("is not simulated; if it counts requests, add it to `custom_rules` by hand");
    }
    Setting::section("auto_scale", settings, scale.origin())
}
