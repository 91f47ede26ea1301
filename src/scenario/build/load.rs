//! The traffic.

use super::Context;
use crate::model::time::{DAY, HOUR, SECOND, exact};
use crate::model::{Demand, Load};
use crate::scenario::{ScenarioError, format};

pub(super) fn load(written: &format::Load, context: &mut Context) -> Result<Load, ScenarioError> {
    let latency = written.latency.unwrap_or(50);
    let overload_latency = written.overload_latency.unwrap_or(5 * SECOND);
    if overload_latency < latency {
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
    Ok(Load { demand: demand(written, context)?, vm_capacity, latency, overload_latency })
}

fn demand(written: &format::Load, context: &mut Context) -> Result<Demand, ScenarioError> {
    let level = written.demand.ok_or_else(|| {
        context
            .refuse("load.demand", "it is required without load.file; expected requests a second")
    })?;
    let steps = match &written.hourly {
        None => [(0, level)].into(),
        Some(factors) if factors.len() == 24 => {
            (0..).zip(factors).map(|(hour, factor)| (hour * HOUR, level * factor.0)).collect()
        }
        Some(factors) => {
            let problem = format!("{} factors are listed; expected 24", factors.len());
            return Err(context.refuse("load.hourly", problem));
        }
    };
    Ok(Demand { steps, period: DAY })
}
