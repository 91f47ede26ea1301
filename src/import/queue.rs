//! A group that scales by the length of a queue.

use super::field::Field;
use super::tree::Node;
use crate::model::Broker;
use crate::scenario::{Content, Setting};

pub(super) const WARNING: &str = "is taken as one rule that counts the jobs of `load.broker`; `mendsim import` prints such a \
     `load` to fill in";

const TO_FILL_IN: &str = "
# The group works off a queue. Fill in your own figures, and remove the comment marks:
# load:
#   demand: 1                    # jobs a second
#   vm_capacity: 0.1             # jobs a second that one VM does
#   latency: 1m                  # the length of a job
#   broker: {redelivery: 30s}    # the queue's visibility timeout
# slo: {requests: 99.9%, max_latency: 10m}   # from a job's arrival to its end
";

pub(super) fn counts_jobs(rule: &Field) -> bool {
    let name = || rule.at("metric_name").node().and_then(Node::text);
    rule.node().is_some_and(Node::is_map) && name().is_some_and(|name| name == Broker::METRIC)
}

/// The end of the scenario, if these settings have such a rule.
pub(super) fn load_to_fill_in(settings: &[Setting]) -> Option<&'static str> {
    settings.iter().find_map(|setting| match &setting.content {
        Content::Value(value) => (value == Broker::METRIC).then_some(TO_FILL_IN),
        Content::Section(inner) => load_to_fill_in(inner),
        Content::Sections(all) => all.iter().find_map(|inner| load_to_fill_in(inner)),
        Content::Names(_) | Content::Absent => None,
    })
}
