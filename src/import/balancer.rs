//! Reads a group's link to its balancer.

use super::Candidate;
use super::field::{Field, Notes};
use super::setting::Setting;
use super::tree::Node;
use crate::model::Check;

pub(super) fn read(group: &Field, candidate: &Candidate, _: &[Node], _: &Notes) -> Setting {
    let network = group.at(candidate.dialect.network_balancer);
    let application = group.at(candidate.dialect.application_balancer);
    let (kind, link) = match (network.exists(), application.exists()) {
        (false, false) => return Setting::absent("balancer", "none"),
        (true, _) => ("network", network),
        (false, true) => ("application", application),
    };
    link.warn("does not hold the balancer's check, so the default one is assumed");
    let mut settings = vec![Setting::new("kind", kind, link.origin())];
    settings.extend(Setting::check(&link, Check::default()));
    let ignore = link.at("ignore_health_checks");
    settings.push(Setting::or("ignore_health_checks", &ignore, ignore.flag(), false));
    settings.push(Setting::deadline(&link, "max_opening_traffic_duration"));
    Setting::section("balancer", settings, String::new())
}
