//! `load.broker`.

use super::Context;
use crate::model::time::{exact, seconds};
use crate::model::{Broker, Config};

use crate::scenario::{ScenarioError, defaults, format};

pub(super) fn broker(
    written: &format::Load,
    context: &Context,
) -> Result<Option<Broker>, ScenarioError> {
    let Some(broker) = &written.broker else { return Ok(None) };
    for name in ["client_timeout", "retries", "queue_limit", "probes_queue", "overload_latency"] {
        let key = format!("load.{name}");
        if context.tree.find(&key).is_some() {
            let message = format!(
                "{key} and load.broker exclude each other, as jobs wait at the broker and not at \
                 a VM; remove one, or set it to null"
            );
            return Err(context.clash(&[&key, "load.broker"], message));
        }
    }
    Ok(Some(Broker { redelivery: broker.redelivery.or_default(&defaults::REDELIVERY) }))
}

/// For a config that has its guesses.
pub(super) fn check(config: &Config, context: &mut Context) -> Result<(), ScenarioError> {
    let Some(load) = &config.load else { return Ok(()) };
    if load.broker.is_none() {
        let rules = context.tree.items_at("group.auto_scale.custom_rules");
        let mut names = rules.iter().filter_map(|rule| rule.find("metric_name"));
        if names.any(|name| name.text() == Some(Broker::METRIC)) {
            let problem = "a rule counts a queue's jobs, but without `broker` it reads the demand";
            context.warn("load", problem);
        }
        return Ok(());
    }
    let longest = config.guess("load.latency").map_or(seconds(load.latency), |it| it.range.most);
    if context.tree.find("slo.max_latency").is_none() {
        let problem = "it is required with load.broker; expected the time from a job's arrival \
                       to its end, such as 10m";
        return Err(context.clash(&["load.broker"], format!("slo.max_latency: {problem}")));
    }
    if seconds(config.slo.max_latency) <= longest {
        let message = format!(
            "slo.max_latency: {} leaves a job no time to wait; expected more than its length, \
             load.latency",
            exact(config.slo.max_latency)
        );
        return Err(context.clash(&["slo.max_latency", "load.latency"], message));
    }
    Ok(())
}
