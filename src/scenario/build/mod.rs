//! Checks a scenario's values against each other, and makes the config that they describe.

mod assumptions;
mod broker;
mod events;
mod group;
mod guesses;
mod load;
mod needs;
mod replay;
mod warnings;
mod workload;

use super::decode::decode;
use super::defaults::{self, Assumption, default_timings};
use super::error::{Origin, ScenarioError};
use super::format::{self, Timing};
use super::sources::{Reference, Sources};
use super::tree::Node;
use crate::model::facts::Placement;
use crate::model::{
    Application, Config, Distribution, Events, GroupKind, Guesses, Load, Slo, Timings,
};

#[derive(Clone)]
pub(super) struct Built {
    pub name: Option<String>,
    pub runs: u64,
    pub seed: u64,
    pub config: Config,
    pub warnings: Vec<String>,
    pub assumptions: Vec<Assumption>,
    pub definition: Option<Reference>,
    pub placement: Placement,
    pub states_slo: bool,
}

pub(super) fn build(
    tree: &Node,
    sources: &Sources,
    imported: bool,
) -> Result<Built, ScenarioError> {
    let file: format::File = decode(tree)?;
    let mut context = Context { tree, sources, warnings: Vec::new() };
    let group = file.group.unwrap_or_default();
    let duration = file.duration.or_default(&defaults::DURATION);
    let load =
        file.load.as_ref().map(|load| load::load(load, duration, &mut context)).transpose()?;
    let mut config = Config {
        duration,
        start: file.start.unwrap_or_default(),
        group: group::group(&group, load.as_ref(), &context)?,
        timings: timings(
            &file.timings.unwrap_or_default(),
            group.kind.unwrap_or_default(),
            &context,
        )?,
        application: file.application.map(|it| application(&it, &context)).transpose()?,
        events: Events::default(),
        guesses: Guesses::default(),
        slo: slo(&file.slo.unwrap_or_default(), load.as_ref()),
        load,
    };
    let events = events::events(&file.events.unwrap_or_default(), &config, &mut context)?;
    config.events = sources.share(events);
    warnings::of_settings(&config, &mut context);
    needs::warn(&config, &mut context);
    config.guesses = guesses::of(&config, &context)?;
    broker::check(&config, &mut context)?;
    let assumptions = assumptions::of(&config, tree, imported);
    if *file.guesses == Some(format::Guessing::Fixed) {
        config.guesses = Guesses::default();
    }
    Ok(Built {
        name: file.name.clone(),
        runs: file.runs.or_default(&defaults::RUNS),
        seed: file.seed.or_default(&defaults::SEED),
        assumptions,
        warnings: context.warnings,
        definition: group.reference(),
        placement: group::placement(&group),
        states_slo: tree.find("slo").is_some_and(|slo| !slo.entries().is_empty()),
        config,
    })
}

struct Context<'a> {
    tree: &'a Node,
    sources: &'a Sources,
    warnings: Vec<String>,
}

impl Context<'_> {
    /// An error about the value of a key, or its absence.
    fn refuse(&self, key: &str, problem: impl AsRef<str>) -> ScenarioError {
        self.clash(&[key], format!("{key}: {}", problem.as_ref()))
    }

    /// An error about several keys. It points at one that was overridden, or else is written.
    fn clash(&self, keys: &[&str], message: impl Into<String>) -> ScenarioError {
        let rank = |key: &&&str| {
            let overridden = matches!(self.tree.place(key), Origin::Override(_));
            (self.tree.find(key).is_none(), !overridden)
        };
        let origin =
            keys.iter().min_by_key(rank).map_or(&self.tree.origin, |key| self.tree.place(key));
        ScenarioError::invalid(message, origin)
    }

    fn warn(&mut self, key: &str, problem: impl AsRef<str>) {
        self.warnings.push(format!("{key}: {}", problem.as_ref()));
    }

    /// Warns of each of these keys that is written.
    fn warn_if_written(&mut self, section: &str, names: &[&str], problem: &str) {
        let (keys, tree) = (names.iter().map(|name| format!("{section}.{name}")), self.tree);
        keys.filter(|key| tree.find(key).is_some()).for_each(|key| self.warn(&key, problem));
    }

    fn timing(
        &self,
        key: &str,
        written: &Option<Timing>,
    ) -> Result<Option<Distribution>, ScenarioError> {
        written.as_ref().map(Timing::distribution).transpose().map_err(|it| self.refuse(key, it))
    }
}

fn timings(
    written: &format::Timings,
    kind: GroupKind,
    context: &Context,
) -> Result<Timings, ScenarioError> {
    let [create, start, boot, drain, stop, update, delete, status_poll] = &default_timings(kind);
    let timing = |written, default: &defaults::DefaultTiming| {
        let given = context.timing(&format!("timings.{}", default.name), written);
        given.map(|it| it.unwrap_or(default.distribution()))
    };
    Ok(Timings {
        create: timing(&written.create, create)?,
        start: timing(&written.start, start)?,
        boot: timing(&written.boot, boot)?,
        drain: timing(&written.drain, drain)?,
        stop: timing(&written.stop, stop)?,
        update: timing(&written.update, update)?,
        delete: timing(&written.delete, delete)?,
        status_poll: written.status_poll.unwrap_or(status_poll.median),
        first_boot: context.timing("timings.first_boot", &written.first_boot)?,
        parallel_starts: *written.parallel_starts,
    })
}

fn application(
    written: &format::Application,
    context: &Context,
) -> Result<Application, ScenarioError> {
    Ok(Application {
        warmup: context.timing("application.warmup", &written.warmup)?,
        cold_capacity: written.cold_capacity.or_default(&defaults::COLD_CAPACITY),
        cold_cpu: written.cold_cpu.unwrap_or(0.0),
        slow_cpu: written.slow_cpu.unwrap_or(1.0),
    })
}

/// Without a load nothing limits capacity, so one VM would keep any SLO on requests.
fn slo(written: &format::Slo, load: Option<&Load>) -> Slo {
    let counts_vms = written.min_serving.is_some() || written.target.is_some() || load.is_none();
    let of_jobs = load.and_then(|load| load.broker).filter(|_| !counts_vms);
    let requests =
        written.requests.or(of_jobs.map(|_| written.target.or_default(&defaults::TARGET)));
    let alone = requests.filter(|_| !counts_vms);
    Slo {
        min_serving: written.min_serving.or_default(&defaults::MIN_SERVING),
        target: alone.unwrap_or(written.target.or_default(&defaults::TARGET)),
        max_latency: written.max_latency.or_default(&defaults::MAX_LATENCY),
        max_lost_traffic: *written.max_lost_traffic,
        requests,
        requests_alone: alone.is_some(),
    }
}
