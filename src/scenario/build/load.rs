//! The traffic.

use super::{Context, broker};
use crate::input::quoted;
use crate::model::time::{DAY, HOUR, SECOND, exact, seconds};
use crate::model::{Demand, Load, Millis, Queueing};
use crate::scenario::series::Unit;
use crate::scenario::{ScenarioError, defaults, format, range};

pub(super) fn load(
    written: &format::Load,
    duration: Millis,
    context: &mut Context,
) -> Result<Load, ScenarioError> {
    let latency = written.latency.or_default(&defaults::LATENCY);
    let overload_latency = written.overload_latency.unwrap_or(latency);
    let broker = broker::broker(written, context)?;
    let queueing = if broker.is_some() { None } else { queueing(written, latency, context)? };
    if overload_latency < latency && queueing.is_none() {
        let [overload, idle] = [overload_latency, latency].map(exact);
        let message = format!(
            "load: an overload_latency of {overload} is below the latency; expected at least {idle}"
        );
        return Err(context.clash(&["load.overload_latency", "load.latency"], message));
    }
    let vm_capacity = written.vm_capacity.ok_or_else(|| {
        context.refuse(
            "load.vm_capacity",
            "it is required; expected the requests a second that one VM can answer",
        )
    })?;
    let demand = match &*written.file {
        Some(path) => recorded(path, written, duration, context)?,
        None => daily(written, context)?,
    };
    Ok(Load { demand, vm_capacity, latency, overload_latency, queueing, broker })
}

fn queueing(
    written: &format::Load,
    latency: Millis,
    context: &Context,
) -> Result<Option<Queueing>, ScenarioError> {
    let client_timeout = match (*written.client_timeout, *written.overload_latency) {
        (Some(timeout), _) => timeout,
        (None, Some(_)) => return Ok(None),
        (None, None) => default_timeouts(latency, context)[1],
    };
    if client_timeout <= latency {
        let [timeout, idle] = [client_timeout, latency].map(exact);
        let message = format!(
            "load: a client_timeout of {timeout} leaves no time for an answer; expected more than the latency, {idle}"
        );
        return Err(context.clash(&["load.client_timeout", "load.latency"], message));
    }
    Ok(Some(Queueing {
        client_timeout,
        retries: written.retries.unwrap_or(0),
        limit: *written.queue_limit,
        probes_queue: written.probes_queue.unwrap_or(true),
    }))
}

/// The least, the usual and the most. Clients leave room for the longest latency that may be drawn.
pub(super) fn default_timeouts(latency: Millis, context: &Context) -> [Millis; 3] {
    let range =
        context.tree.find("load.latency").and_then(|it| range::read("load.latency", it).ok());
    let longest =
        range.map_or(latency, |(_, range)| (range.most * SECOND as f64).round() as Millis);
    let [least, usual, most] = defaults::CLIENT_TIMEOUT;
    [least.max(2 * longest), usual.max(2 * longest), most.max(4 * longest)]
}

fn recorded(
    path: &str,
    written: &format::Load,
    duration: Millis,
    context: &mut Context,
) -> Result<Demand, ScenarioError> {
    if written.hourly.is_some() {
        let message = "load.file and load.hourly exclude each other; remove one, or set it to null";
        return Err(context.clash(&["load.hourly", "load.file"], message));
    }
    let recorded =
        context.sources.demand(path, written.series.as_deref(), context.tree.place("load.file"))?;
    let file = &recorded.demand;
    recorded.warnings.iter().for_each(|warning| context.warn("load.file", warning));
    if recorded.is_counter && written.per.is_none() {
        return Err(context.refuse("load.file", format!(
            "the values in {path} only rise, so they look like a counter of all requests; export its rate, as with rate(...[5m]) in Prometheus. If the demand really rises all the time, set load.per to 1s"
        )));
    }
    if file.period() < duration && !file.is_constant() {
        let [covered, needed] = [file.period(), duration].map(exact);
        context
            .warn("load.file", format!("it covers {covered} of the run's {needed}, so it repeats"));
    }
    let divisor = match (*written.demand, *written.per, recorded.unit) {
        (Some(wanted), ..) => file.mean() / wanted,
        (None, Some(per), _) => seconds(per),
        (None, None, Unit::InCells(per) | Unit::InHeader(per @ SECOND)) => seconds(per),
        (None, None, Unit::Usual) => seconds(defaults::PER.millis()),
        (None, None, Unit::Unknown) if recorded.multiplier > 1.0 => 1.0,
        (None, None, Unit::Unknown) => {
            let problem = format!(
                "{} is taken as requests a second; if it is not, give `per` or `demand`",
                quoted(&recorded.name)
            );
            context.warn("load.file", problem);
            seconds(defaults::PER.millis())
        }
        // `requests_min` could as well be a minimum.
        (None, None, Unit::InHeader(named)) => {
            let named = exact(named);
            return Err(context.refuse("load.per", format!(
                "it is required, as the header of {path} names a unit; write {named} if the values \
                 count requests over that time, or else 1s"
            )));
        }
    };
    // A `per` of under a second is another way to state the multiplier.
    if recorded.multiplier > 1.0 && written.demand.is_none() && divisor >= 1.0 {
        let (name, times) = (quoted(&recorded.name), recorded.multiplier);
        let problem = format!("{name} is taken as requests in {divisor}s, multiplied by {times}");
        context.warn("load.file", problem);
        return Ok(file.divided_by(divisor / times));
    }
    if !(1e-200..).contains(&divisor) {
        return Err(context.refuse("load.demand", "the file has no demand to scale to it"));
    }
    Ok(file.divided_by(divisor))
}

fn daily(written: &format::Load, context: &Context) -> Result<Demand, ScenarioError> {
    let of_file = [("load.per", written.per.is_some()), ("load.series", written.series.is_some())];
    if let Some((key, _)) = of_file.iter().find(|(_, is_given)| *is_given) {
        return Err(context.refuse(key, "it applies only to load.file"));
    }
    let level = written.demand.ok_or_else(|| {
        context
            .refuse("load.demand", "it is required without load.file; expected requests a second")
    })?;
    let steps = match &written.hourly {
        None => vec![(0, level)],
        Some(factors) if factors.len() == 24 => {
            (0..).zip(factors).map(|(hour, factor)| (hour * HOUR, level * factor.0)).collect()
        }
        Some(factors) => {
            let problem = format!("{} factors are listed; expected 24", factors.len());
            return Err(context.refuse("load.hourly", problem));
        }
    };
    Ok(Demand::new(steps, DAY))
}
