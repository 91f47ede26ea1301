//! The settings that `tune` may choose from.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::harm::Guard;
use super::summary::{Harm, LeftOut};
use super::trial::{MOST_RUNS, Role, Trial};
use crate::experiment::Grid;
use crate::lint::spare_vms;
use crate::model::{Config, EventKind};
use crate::scenario::{Axis, Held, Scenario, count_combinations, short_key};

const LIMITS: [&str; 4] = ["max_unavailable", "max_expansion", "max_creating", "max_deleting"];
/// The service allows no higher limit.
const HIGHEST_LIMIT: u32 = 100;
pub(crate) struct Space {
    pub(super) scenario: Scenario,
    /// Searched beside the four limits, without `group.`.
    pub(super) other_keys: Vec<String>,
    pub(super) current: Setting,
    /// Where the search begins. The current setting is not among them.
    pub(super) opening: Vec<Setting>,
    /// For each limit, the values to try first; none if the user listed its values.
    ladders: [Vec<u32>; 4],
    guard: Guard,
    /// The listed values that could do harm in every combination.
    pub(super) left_out: Vec<LeftOut>,
    /// Those of any setting that the scenario itself does not have.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Setting {
    /// One for each of the other keys.
    pub others: Vec<String>,
    pub config: Config,
}

/// Tells one setting from another.
pub(super) type Identity = ([u32; 4], Vec<String>);

impl Setting {
    pub fn limits(&self) -> [u32; 4] {
        let it = self.config.group.settings;
        [it.max_unavailable, it.max_expansion, it.max_creating, it.max_deleting]
    }

    pub fn identity(&self) -> Identity {
        (self.limits(), self.others.clone())
    }

    fn with_limit(&self, index: usize, value: u32) -> Option<Self> {
        let mut changed = self.clone();
        let it = &mut changed.config.group.settings;
        *[
            &mut it.max_unavailable,
            &mut it.max_expansion,
            &mut it.max_creating,
            &mut it.max_deleting,
        ][index] = value;
        (it.max_unavailable + it.max_expansion > 0).then_some(changed)
    }

    fn values(&self) -> impl Iterator<Item = String> {
        self.limits().map(|limit| limit.to_string()).into_iter().chain(self.others.clone())
    }
}

impl Space {
    /// `requested` gives further keys to search, or the values of a limit.
    pub fn new(scenario: &Scenario, requested: &[Axis]) -> Result<Self, String> {
        refuse_unsearchable(scenario, requested)?;
        let others: Vec<_> = requested.iter().filter(|it| limit_index(it).is_none()).collect();
        let current = Setting {
            others: others.iter().map(|axis| current_value(scenario, axis)).collect(),
            config: scenario.config().clone(),
        };
        let listed = |index| requested.iter().find(|axis| limit_index(axis) == Some(index));
        let top = largest_size(scenario.config(), requested).min(HIGHEST_LIMIT);
        let ladders = std::array::from_fn(|index| match listed(index) {
            Some(_) => Vec::new(),
            // One more than the SLO can spare makes every rollout an outage, so this may be the
            // only good value.
            None if index == 0 => {
                ladder(top, &[current.limits()[0], spare_vms(&current.config).min(top)])
            }
            None => ladder(top, &[current.limits()[index]]),
        });
        // The caps on creating and deleting are tried later, on the settings that lead.
        let opening_axis = |(index, key): (usize, &&str)| {
            let rungs = if index < 2 { &ladders[index][..] } else { &[0] };
            let values = rungs.iter().map(u32::to_string).collect();
            listed(index).cloned().unwrap_or(Axis { key: (*key).to_owned(), values })
        };
        let limits = LIMITS.iter().enumerate().map(opening_axis);
        let axes: Vec<_> = limits.chain(others.iter().copied().cloned()).collect();
        let grid = Grid::new(scenario, &axes).map_err(|error| error.to_string())?;
        let cases = grid.cases.into_iter().filter(|case| !case.current);
        let opening =
            cases.map(|it| Setting { others: it.values[4..].to_vec(), config: it.config });
        let mut opening: Vec<_> = opening.collect();
        // What a larger group can spare is the best guess at its max_unavailable.
        if listed(0).is_none() {
            let at_spare =
                |it: &Setting| it.with_limit(0, spare_vms(&it.config).min(HIGHEST_LIMIT));
            let more: Vec<_> = opening
                .iter()
                .filter(|it| it.config.group.size != current.config.group.size)
                .filter_map(at_spare)
                .collect();
            opening.extend(more);
        }
        let mut space = Self {
            scenario: scenario.clone(),
            other_keys: others.iter().map(|axis| short_key(&axis.key)).collect(),
            guard: Guard::new(&current.config, opening.iter().map(|setting| &setting.config)),
            current,
            opening: Vec::new(),
            ladders,
            left_out: Vec::new(),
            warnings: grid.warnings,
        };
        let harms: Vec<_> = opening.iter().map(|setting| space.harm(setting)).collect();
        space.left_out = space.never_harmless(requested, &opening, &harms);
        let harmless = opening.into_iter().zip(harms).filter(|(_, harm)| harm.is_none());
        space.opening = harmless.map(|(setting, _)| setting).collect();
        Ok(space)
    }

    pub(super) fn harm(&self, setting: &Setting) -> Option<Harm> {
        self.guard.harm(&setting.config)
    }

    /// With no runs yet.
    pub(super) fn trial(&self, setting: &Setting) -> Trial {
        let [sizes, now] = [setting, &self.current].map(|it| it.config.target_range());
        let role = Role {
            is_current: setting.identity() == self.current.identity(),
            is_harmful: self.harm(setting).is_some(),
            is_smaller: setting.config.target_moves() && (sizes[0] < now[0] || sizes[1] < now[1]),
        };
        Trial::new(setting.config.clone(), role)
    }

    fn never_harmless(
        &self,
        requested: &[Axis],
        settings: &[Setting],
        harms: &[Option<Harm>],
    ) -> Vec<LeftOut> {
        let mut left_out: Vec<LeftOut> = Vec::new();
        for axis in requested {
            let key = short_key(&axis.key);
            let position = self.keys().position(|it| it == key).expect("every axis is searched");
            let has = |setting: &Setting, value: &String| {
                setting.values().nth(position).as_ref() == Some(value)
            };
            for value in axis.values.iter().filter(|value| !has(&self.current, value)) {
                let with_value = settings.iter().zip(harms).filter(|(it, _)| has(it, value));
                let harms: Option<Vec<_>> = with_value.map(|(_, harm)| harm.clone()).collect();
                let Some(harm) = harms.and_then(|harms| harms.into_iter().next()) else { continue };
                let assignment = format!("{key}={value}");
                match left_out.iter_mut().find(|it| it.harm == harm) {
                    Some(same) => same.assignments.push(assignment),
                    None => left_out.push(LeftOut { assignments: vec![assignment], harm }),
                }
            }
        }
        left_out
    }

    /// The settings that differ from this one in one limit: at each rung of that limit's ladder,
    /// halfway to the nearest values that were tried, and as it is now. `with_caps` includes the
    /// ladders of the last two limits.
    pub(super) fn around(
        &self,
        centre: &Setting,
        with_caps: bool,
        tried: &BTreeSet<Identity>,
    ) -> Vec<Setting> {
        let unlisted = (0..4).filter(|index| !self.ladders[*index].is_empty());
        let undo = |index: usize| centre.with_limit(index, self.current.limits()[index]);
        let mut settings: Vec<_> = unlisted.filter_map(undo).collect();
        let ladders = self.ladders.iter().enumerate().take(if with_caps { 4 } else { 2 });
        for (index, ladder) in ladders.filter(|(_, ladder)| !ladder.is_empty()) {
            let (limits, own) = (centre.limits(), centre.limits()[index]);
            let in_line = tried.iter().filter(|(theirs, others)| {
                *others == centre.others && (0..4).all(|it| it == index || theirs[it] == limits[it])
            });
            let line: BTreeSet<u32> =
                in_line.map(|(theirs, _)| theirs[index]).chain(ladder.iter().copied()).collect();
            let nearest =
                line.range(..own).next_back().into_iter().chain(line.range(own + 1..).next());
            let values = ladder.iter().copied().chain(nearest.map(|other| own.midpoint(*other)));
            settings.extend(values.filter_map(|value| centre.with_limit(index, value)));
        }
        settings.retain(|setting| self.harm(setting).is_none());
        settings
    }

    /// Lower is less disruptive: no change at all; then the least new quota; then the fewest keys
    /// to edit; then the fewest VMs taken out or added at once; then the fewest extra VMs.
    pub(super) fn disruption(&self, setting: &Setting) -> (bool, u32, usize, u32, u32) {
        let ([unavailable, expansion, ..], edits) = (setting.limits(), self.changes(setting).len());
        (edits > 0, self.new_quota(setting), edits, unavailable + expansion, expansion)
    }

    /// How much further it may expand than the current setting.
    pub(super) fn new_quota(&self, setting: &Setting) -> u32 {
        setting.limits()[1].saturating_sub(self.current.limits()[1])
    }

    /// The keys whose values are not the current ones.
    pub(super) fn changes(&self, setting: &Setting) -> Vec<(&str, String)> {
        let pairs = self.keys().zip(setting.values()).zip(self.current.values());
        pairs.filter(|((_, value), current)| value != current).map(|(pair, _)| pair).collect()
    }

    pub(super) fn scenario_of(&self, setting: &Setting, seed: u64) -> Held {
        let mut changes = self.changes(setting);
        changes.push(("seed", seed.to_string()));
        let held =
            self.scenario.with(&changes).and_then(|it| it.held_to(&self.current.config, &[]));
        held.expect("only valid settings are searched")
    }

    /// Every searched key, with numbers as numbers.
    pub(super) fn describe(&self, setting: &Setting) -> Map<String, Value> {
        let typed = |value: String| serde_json::from_str(&value).unwrap_or(Value::String(value));
        self.keys().map(str::to_owned).zip(setting.values().map(typed)).collect()
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        LIMITS.into_iter().chain(self.other_keys.iter().map(String::as_str))
    }
}

fn refuse_unsearchable(scenario: &Scenario, requested: &[Axis]) -> Result<(), String> {
    count_combinations(requested).map_err(|error| error.to_string())?;
    for key in requested.iter().map(|axis| short_key(&axis.key)) {
        let in_common = match key.split('.').next() {
            Some("seed" | "runs" | "duration") => "meet the same runs",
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

fn limit_index(axis: &Axis) -> Option<usize> {
    LIMITS.iter().position(|limit| *limit == short_key(&axis.key))
}

/// Spelt as in the axis if it is there, so that `60s` and `1m` are not taken for a change.
fn current_value(scenario: &Scenario, axis: &Axis) -> String {
    let changes_nothing = |value: &&String| {
        scenario.with(&[(&axis.key, value)]).is_ok_and(|it| it.config() == scenario.config())
    };
    let listed = axis.values.iter().find(changes_nothing).cloned();
    listed.or_else(|| scenario.written(&axis.key)).unwrap_or("null".to_owned())
}

fn largest_size(config: &Config, requested: &[Axis]) -> u32 {
    let resized = config.events.iter().filter_map(|event| match event.kind {
        EventKind::Resize { size } => Some(size),
        _ => None,
    });
    let searched = requested.iter().filter(|axis| short_key(&axis.key) == "size");
    let searched = searched.flat_map(|axis| &axis.values).filter_map(|size| size.parse().ok());
    let scaled = config.group.auto_scale.map(|scale| scale.max_size);
    resized.chain(searched).chain(scaled).fold(config.group.size, u32::max)
}

/// Values up to the size of the group, ever further apart, and some others.
fn ladder(top: u32, others: &[u32]) -> Vec<u32> {
    let rungs = [0, 1, 2, 4, 10, 30].into_iter().filter(|rung| *rung < top);
    BTreeSet::from_iter(rungs.chain([top]).chain(others.iter().copied())).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn space(size: u32) -> Space {
        let scenario =
            format!("{{group: {{size: {size}, max_unavailable: 1}}, slo: {{min_serving: 1}}}}")
                .parse()
                .unwrap();
        Space::new(&scenario, &[]).unwrap()
    }

    #[test]
    fn the_opening_grid_suits_one_vm_and_a_thousand() {
        let limits = |size| space(size).opening.iter().map(Setting::limits).collect::<Vec<_>>();
        assert_eq!(limits(1), [[0, 1, 0, 0]]);
        assert_eq!((limits(1000).len(), limits(1000).last()), (47, Some(&[100, 100, 0, 0])));
    }

    #[test]
    fn the_gaps_beside_a_leader_are_halved() {
        let space = space(100);
        let centre = space.current.with_limit(0, 30).unwrap();
        let tried = BTreeSet::from([([20, 0, 0, 0], Vec::new()), ([28, 1, 0, 0], Vec::new())]);
        let around = space.around(&centre, false, &tried);
        let unavailable: BTreeSet<_> = around.iter().map(|it| it.limits()[0]).collect();
        assert_eq!(Vec::from_iter(unavailable), [1, 2, 4, 10, 25, 30, 64, 99]);
    }
}
