//! The settings that `tune` may choose from.

use crate::change::*;
use crate::decide::tuning::{Harm, LeftOut};
use crate::experiment::Grid;
use crate::lint::{self, Finding};
use crate::model::time::HOUR;
use crate::model::{Config, Event, EventKind, FaultKind, Trigger};
use crate::scenario::{Axis, Held, Scenario, count_combinations, short_key};

/// A finalist's runs are held in memory, as a sweep's are.
pub(super) const MOST_RUNS: u64 = 200_000;

#[derive(Clone)]
pub(crate) struct Space {
    /// The SLO that `tune` is asked to keep counts as stated here, even if it is the default.
    pub(super) today: Scenario,
    pub(super) states_slo: bool,
    pub(super) limits_only: bool,
    pub(super) new_vms_fail: bool,
    /// What `--vary` gave, with keys as `short_key` spells them.
    pub(super) requested: Vec<Axis>,
    /// Each combination of those values. With none there is one, which is empty.
    pub(super) combinations: Vec<Design>,
    /// Those of any requested value that the scenario itself does not have.
    pub warnings: Vec<String>,
}

/// A design, and the scenario that it makes under today's SLO.
#[derive(Clone)]
pub(super) struct Setting {
    pub design: Design,
    pub scenario: Scenario,
    /// The `KEY=VALUE`s that keep the SLO as it is.
    pub slo: Vec<String>,
}

impl Setting {
    pub fn config(&self) -> &Config {
        self.scenario.config()
    }
}

impl Space {
    pub fn new(scenario: &Scenario, requested: &[Axis], limits_only: bool) -> Result<Self, String> {
        refuse_unsearchable(scenario, requested)?;
        let short = |axis: &Axis| Axis { key: short_key(&axis.key), values: axis.values.clone() };
        let requested = Vec::from_iter(requested.iter().map(short));
        // Until they are searched, these two need only be valid beside the listed values.
        let unlisted =
            LIMITS[..2].iter().filter(|key| requested.iter().all(|it| it.key != key.name));
        let stand_ins = unlisted.map(|key| Axis { key: key.name.into(), values: vec!["1".into()] });
        let axes = Vec::from_iter(requested.iter().cloned().chain(stand_ins));
        let grid = Grid::new(scenario, &axes).map_err(|error| error.to_string())?;
        let combinations = grid.cases.iter().map(|case| {
            let values = requested.iter().zip(&case.values);
            values.fold(Design::default(), |design, (axis, text)| {
                design.and(&typed(scenario, &axis.key, text, &case.config))
            })
        });
        Ok(Self {
            today: scenario.clone().stating_slo(true),
            states_slo: scenario.states_slo(),
            limits_only,
            new_vms_fail: new_vms_fail(scenario.config()),
            combinations: combinations.collect(),
            requested,
            warnings: grid.warnings,
        })
    }

    pub(super) fn current(&self) -> Setting {
        Setting { design: Design::default(), scenario: self.today.clone(), slo: Vec::new() }
    }

    /// None if the design makes no valid scenario.
    pub(super) fn setting(&self, design: &Design) -> Option<Setting> {
        let today = self.today.config();
        // The initial size only follows the floor.
        let mut design = design.clone();
        design.changes.retain(|it| *it.key != INITIAL_SIZE || self.is_requested(it.key));
        let given = design.clone();
        let design = design.completed(today);
        let is_overruled =
            |it: &Change| self.is_requested(it.key) && given.get(it.key) != Some(&it.value);
        if design.changes.iter().any(is_overruled) {
            return None;
        }
        let changed = design.apply(&self.today).ok()?;
        let Held { scenario, assignments } = changed.held_to(today, &[]).ok()?;
        let design = match design.get(&HEALTH_CHECK) {
            Some(_) => {
                Design { verbatim: design.verbatim, ..Design::between(today, scenario.config()) }
            }
            None => design,
        };
        Some(Setting { design, scenario: scenario.stating_slo(true), slo: assignments })
    }

    /// `design` with `changes` on top, if `tune` is free to make them and nothing objects.
    pub(super) fn moved(&self, design: &Design, changes: &Design) -> Option<Setting> {
        let setting =
            self.may_make(changes).then(|| self.allowed(&design.clone().and(changes)))??;
        // With no balancer and no stated SLO, the VMs may be a quorum, so most of them must stay.
        let group = &setting.config().group;
        let may_be_quorum = !self.states_slo && group.balancer.is_none();
        let minority = (group.size.div_ceil(group.groups()).saturating_sub(1) / 2).max(1);
        let breaks_it =
            matches!(changes.get(&MAX_UNAVAILABLE), Some(Value::Count(limit)) if *limit > minority);
        (!(may_be_quorum && breaks_it)).then_some(setting)
    }

    pub(super) fn allowed(&self, design: &Design) -> Option<Setting> {
        self.setting(design).filter(|setting| self.objection(setting).is_none())
    }

    pub(super) fn objection(&self, setting: &Setting) -> Option<Finding> {
        lint::objections(&self.today, &setting.scenario).into_iter().next()
    }

    pub(super) fn may_make(&self, changes: &Design) -> bool {
        changes.changes.iter().all(|change| self.may_change(change.key))
    }

    /// A key that the user varies takes only the values that were given.
    pub(super) fn may_change(&self, key: &Key) -> bool {
        key.suits(self.today.config().group.kind)
            && !self.is_requested(key)
            && (!self.limits_only || LIMITS.contains(&key))
            && !(self.new_vms_fail && (key.tuned.costs() || *key == ZONES))
    }

    pub(super) fn is_requested(&self, key: &Key) -> bool {
        let covers = |listed: &str| {
            Key::named(listed) == Some(key) || key.name.starts_with(&format!("{listed}."))
        };
        self.requested.iter().any(|axis| covers(&axis.key))
    }

    /// `design` with the fix of each serious finding that `tune` is free to make.
    pub(super) fn repaired(&self, design: &Design) -> Option<Setting> {
        let mut setting = self.setting(design)?;
        loop {
            let serious = lint::serious(&setting.scenario);
            if serious.is_empty() {
                return Some(setting);
            }
            let findings = lint::findings(&setting.scenario).into_iter().take(serious.len());
            let fixes = findings.map(|it| Design { verbatim: Vec::new(), ..it.changes });
            let mut fixed = fixes
                .filter(|fix| self.may_make(fix))
                .filter_map(|fix| self.setting(&setting.design.clone().and(&fix)));
            match fixed.find(|it| lint::serious(&it.scenario).len() < serious.len()) {
                Some(better) => setting = better,
                None => return Some(setting),
            }
        }
    }

    /// The values of `--vary` that meet an objection in every combination.
    pub(super) fn left_out(&self) -> Vec<LeftOut> {
        let objection = |design| self.repaired(design).and_then(|it| self.objection(&it));
        let objections = Vec::from_iter(self.combinations.iter().map(objection));
        let mut left_out: Vec<LeftOut> = Vec::new();
        let each = Vec::from_iter(self.combinations.iter().map(|it| it.assignments(&self.today)));
        let mut values = Vec::from_iter(each.iter().flatten().filter(|it| it.0 != "events"));
        values.sort();
        values.dedup();
        for value in values {
            let with_it = each.iter().zip(&objections).filter(|it| it.0.contains(value));
            let all: Option<Vec<_>> = with_it.map(|it| it.1.clone()).collect();
            let Some(harm) = all.and_then(|mut all| all.pop()).map(Harm::Serious) else { continue };
            let assignment = format!("{}={}", value.0, value.1);
            match left_out.iter_mut().find(|it| it.harm == harm) {
                Some(same) => same.assignments.push(assignment),
                None => left_out.push(LeftOut { assignments: vec![assignment], harm }),
            }
        }
        left_out
    }

    /// The quota that its `max_expansion` needs beyond today's.
    pub(super) fn spare_vms(&self, setting: &Setting) -> u32 {
        let (old, new) = (&self.today.config().group, &setting.config().group);
        new.settings.max_expansion.saturating_sub(old.settings.max_expansion) * new.groups()
    }

    /// Lower is less disruptive: no change at all; then the least new quota; then the fewest keys
    /// to edit; then the limits nearest to the current ones.
    pub(super) fn disruption(&self, setting: &Setting) -> (bool, u32, usize, u32) {
        let [old, new] = [self.today.config(), setting.config()].map(|it| it.group.settings);
        let edits = setting.design.changes.len() + setting.design.verbatim.len();
        let distance = old.max_unavailable.abs_diff(new.max_unavailable)
            + old.max_expansion.abs_diff(new.max_expansion);
        (edits > 0, self.spare_vms(setting), edits, distance)
    }
}

/// Whether a VM fails for good soon after each boot. The VMs that a run begins with are spared, so
/// more of them would seem to help, though real ones would have to boot.
fn new_vms_fail(config: &Config) -> bool {
    let is_fatal = |kind| match kind {
        FaultKind::Slow { latency } => latency > config.slo.max_latency,
        FaultKind::HttpErrors { error_rate } => error_rate > 1.0 - config.slo.target,
        FaultKind::Flaky { .. } => false,
        _ => true,
    };
    config.events.iter().any(|event| match event {
        Event { trigger: Trigger::AfterBoot(..HOUR), kind: EventKind::Fault(fault), .. } => {
            fault.lasts.is_none() && is_fatal(fault.kind)
        }
        _ => false,
    })
}

/// A value of `--vary`, which `config` has, as a change to `scenario`.
fn typed(scenario: &Scenario, name: &str, text: &str, config: &Config) -> Design {
    let key = Key::named(name)
        .filter(|key| key.form != Form::Check && (key.read)(scenario.config()).is_some());
    match key.and_then(|key| Some((key, (key.read)(config)?))) {
        Some((key, value)) => Design::of(key, value),
        None if scenario.with(&[(name, text)]).is_ok_and(|it| it.config() == scenario.config()) => {
            Design::default()
        }
        None => Design { verbatim: vec![(name.to_owned(), text.to_owned())], ..Design::default() },
    }
}

fn refuse_unsearchable(scenario: &Scenario, requested: &[Axis]) -> Result<(), String> {
    count_combinations(requested).map_err(|error| error.to_string())?;
    for key in requested.iter().map(|axis| short_key(&axis.key)) {
        let in_common = match key.split('.').next() {
            Some("seed" | "runs" | "duration" | "guesses") => "meet the same runs",
            Some("slo") => "be held to the same SLO",
            _ => continue,
        };
        return Err(format!("`{key}` cannot be searched: every setting must {in_common}"));
    }
    if scenario.runs() > MOST_RUNS {
        return Err(format!("tune makes at most {MOST_RUNS} runs of a setting; lower --runs"));
    }
    Ok(())
}
