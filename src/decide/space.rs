//! The settings that `tune` may choose from.

use std::collections::BTreeSet;

use super::harm::Guard;
use super::remedy::{self, Assignment, Remedy};
use super::trial::{MOST_RUNS, Role, Trial};
use super::tuning::{Harm, LeftOut};
use crate::experiment::{Case, Grid};
use crate::lint::spare_vms;
use crate::model::Config;
use crate::scenario::{Axis, Held, Scenario, count_combinations, short_key};

pub(super) const LIMITS: [&str; 4] =
    ["max_unavailable", "max_expansion", "max_creating", "max_deleting"];
/// The service allows no higher limit.
const HIGHEST_LIMIT: u32 = 100;

#[derive(Clone)]
pub(crate) struct Space {
    pub(super) scenario: Scenario,
    /// What `--vary` gave, with keys as `short_key` spells them.
    pub(super) requested: Vec<Axis>,
    pub(super) current: Setting,
    /// Where the search begins.
    pub(super) opening: Vec<Setting>,
    pub(super) guard: Guard,
    /// The requested values that could do harm in every combination.
    pub(super) left_out: Vec<LeftOut>,
    /// Those of any requested value that the scenario itself does not have.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Setting {
    pub design: Vec<Remedy>,
    /// What the design comes to: the changed keys beside the four limits.
    pub others: Vec<Assignment>,
    pub config: Config,
}

/// Tells one setting from another.
pub(super) type Identity = ([u32; 4], Vec<Assignment>);

impl Setting {
    pub fn limits(&self) -> [u32; 4] {
        let it = self.config.group.settings;
        [it.max_unavailable, it.max_expansion, it.max_creating, it.max_deleting]
    }

    pub fn identity(&self) -> Identity {
        (self.limits(), self.others.clone())
    }

    /// None if the service would refuse them.
    fn with_limits(&self, limits: [u32; 4]) -> Option<Self> {
        let mut changed = self.clone();
        let it = &mut changed.config.group.settings;
        [it.max_unavailable, it.max_expansion, it.max_creating, it.max_deleting] = limits;
        (limits[0] + limits[1] > 0).then_some(changed)
    }

    fn with_limit(&self, index: usize, value: u32) -> Option<Self> {
        let mut limits = self.limits();
        limits[index] = value;
        self.with_limits(limits)
    }

    /// The highest limit that can make a difference.
    fn top(&self) -> u32 {
        let (group, [_, most]) = (&self.config.group, self.config.target_range());
        most.max(group.size).div_ceil(group.groups()).clamp(1, HIGHEST_LIMIT)
    }

    fn spare(&self) -> u32 {
        spare_vms(&self.config).min(self.top())
    }
}

impl Space {
    /// `requested` gives further keys to search, or the values of a limit.
    pub fn new(scenario: &Scenario, requested: &[Axis]) -> Result<Self, String> {
        refuse_unsearchable(scenario, requested)?;
        let short = |axis: &Axis| Axis { key: short_key(&axis.key), values: axis.values.clone() };
        let config = scenario.config().clone();
        let mut space = Self {
            scenario: scenario.clone(),
            requested: requested.iter().map(short).collect(),
            guard: Guard::new(&config, [].into_iter()),
            current: Setting { design: Vec::new(), others: Vec::new(), config },
            opening: Vec::new(),
            left_out: Vec::new(),
            warnings: Vec::new(),
        };
        let (bases, warnings) = space.combinations(&[])?;
        let settings: Vec<_> = bases.iter().flat_map(|base| space.grid(base)).collect();
        space = space.opened_with(settings.clone());
        Ok(Self { left_out: space.never_harmless(&settings), warnings, ..space })
    }

    /// The same search, on other designs of the group.
    pub(super) fn redesigned(&self, designs: &[Vec<Remedy>]) -> Self {
        let bases = designs.iter().filter_map(|it| self.combinations(it).ok()).flat_map(|it| it.0);
        self.opened_with(bases.flat_map(|base| self.grid(&base)).collect())
    }

    /// A few settings that show what a design can do: with the limits as they are, and at their
    /// most generous.
    pub(super) fn probes(&self, design: &[Remedy]) -> Vec<Setting> {
        let [now, expansion, ..] = self.current.limits();
        let probes = |base: Setting| {
            let (spare, top) = (base.spare(), base.top());
            let mut limits = vec![self.current.limits(), [spare, top, 0, 0], [0, top, 0, 0]];
            limits.extend(
                [[now.min(spare), expansion], [spare, expansion], [spare, 0]]
                    .map(|[u, e]| [u, e, 0, 0]),
            );
            let listed = |limits: [u32; 4]| {
                std::array::from_fn(
                    |it| if self.is_listed(it) { base.limits()[it] } else { limits[it] },
                )
            };
            let limits: BTreeSet<[u32; 4]> = limits.into_iter().map(listed).collect();
            Vec::from_iter(limits.into_iter().filter_map(|limits| base.with_limits(limits)))
        };
        let bases = self.combinations(design).map(|it| it.0).unwrap_or_default();
        self.opened_with(bases.into_iter().flat_map(probes).collect()).opening
    }

    /// The design with these limits, unless that is no valid scenario.
    pub(super) fn setting(&self, design: &[Remedy], limits: [u32; 4]) -> Option<Setting> {
        let others = remedy::assignments(&self.scenario, design);
        let config = self.held(&others).ok()?.scenario.config().clone();
        Setting { design: design.to_vec(), others, config }.with_limits(limits)
    }

    fn opened_with(&self, mut opening: Vec<Setting>) -> Self {
        let guard = Guard::new(&self.current.config, opening.iter().map(|it| &it.config));
        opening.retain(|setting| guard.harm(&setting.config).is_none());
        Self { guard, opening, ..self.clone() }
    }

    /// The design with each combination of the requested values, and their warnings.
    fn combinations(&self, design: &[Remedy]) -> Result<(Vec<Setting>, Vec<String>), String> {
        let others = remedy::assignments(&self.scenario, design);
        let redesigned = self.held(&others)?.scenario;
        // Until they are searched, these two need only be valid beside the listed values.
        let unlisted = (0..2).filter(|index| !self.is_listed(*index) && !self.requested.is_empty());
        let stand_ins =
            unlisted.map(|it| Axis { key: LIMITS[it].into(), values: vec!["1".into()] });
        let axes: Vec<_> = self.requested.iter().cloned().chain(stand_ins).collect();
        let grid = Grid::new(&redesigned, &axes).map_err(|error| error.to_string())?;
        let now: Vec<_> = self.requested.iter().map(|axis| self.current_value(&axis.key)).collect();
        let setting = |case: Case| {
            let values = self.requested.iter().zip(case.values).zip(&now);
            let varied =
                values.filter(|((axis, value), now)| value != *now && !is_limit(&axis.key));
            let varied: Vec<_> =
                varied.map(|((axis, value), _)| (axis.key.clone(), value)).collect();
            Setting {
                design: design
                    .iter()
                    .cloned()
                    .chain(varied.iter().cloned().map(Remedy::Varied))
                    .collect(),
                others: [others.clone(), varied].concat(),
                config: case.config,
            }
        };
        Ok((grid.cases.into_iter().map(setting).collect(), grid.warnings))
    }

    /// The caps on creating and deleting are tried later, on the settings that lead.
    fn grid(&self, base: &Setting) -> Vec<Setting> {
        let values = |index: usize| match self.is_listed(index) {
            true => vec![base.limits()[index]],
            false if index < 2 => self.ladder(index, base),
            false => vec![0],
        };
        let (expansions, [creating, deleting]) = (values(1), [2, 3].map(|index| values(index)[0]));
        let pairs = values(0).into_iter().flat_map(|u| expansions.iter().map(move |e| (u, *e)));
        pairs.filter_map(|(u, e)| base.with_limits([u, e, creating, deleting])).collect()
    }

    /// Values up to the size of the group, ever further apart. One more VM out than the SLO can
    /// spare makes every rollout an outage, so the spare ones may be the only good value.
    fn ladder(&self, index: usize, setting: &Setting) -> Vec<u32> {
        let top = if index == 0 { setting.spare() } else { setting.top() };
        let rungs = [0, 1, 2, 4, 10, 30].into_iter().filter(|rung| *rung < top);
        Vec::from_iter(BTreeSet::from_iter(rungs.chain([top, self.current.limits()[index]])))
    }

    fn is_listed(&self, limit: usize) -> bool {
        self.requested.iter().any(|axis| axis.key == LIMITS[limit])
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
        let (mut settings, limits) = (Vec::new(), centre.limits());
        for index in (0..4).filter(|index| !self.is_listed(*index)) {
            settings.extend(centre.with_limit(index, self.current.limits()[index]));
            if index >= 2 && !with_caps {
                continue;
            }
            let (ladder, own) = (self.ladder(index, centre), limits[index]);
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

    fn never_harmless(&self, settings: &[Setting]) -> Vec<LeftOut> {
        let mut left_out: Vec<LeftOut> = Vec::new();
        for Axis { key, values } in &self.requested {
            for assignment in values.iter().map(|value| (key.clone(), value.clone())) {
                let with_it = settings.iter().filter(|it| self.changes(it).contains(&assignment));
                let harms: Option<Vec<_>> = with_it.map(|setting| self.harm(setting)).collect();
                let Some(harm) = harms.and_then(|harms| harms.into_iter().next()) else { continue };
                let assignment = format!("{key}={}", assignment.1);
                match left_out.iter_mut().find(|it| it.harm == harm) {
                    Some(same) => same.assignments.push(assignment),
                    None => left_out.push(LeftOut { assignments: vec![assignment], harm }),
                }
            }
        }
        left_out
    }

    /// Lower is less disruptive: no change at all; then the least new quota; then the fewest keys
    /// to edit; then the limits nearest to the current ones; then the fewest extra VMs.
    pub(super) fn disruption(&self, setting: &Setting) -> (bool, u32, usize, u32, u32) {
        let (limits, edits) = (setting.limits(), self.changes(setting).len());
        let distance =
            (0..2).map(|index| limits[index].abs_diff(self.current.limits()[index])).sum();
        (edits > 0, self.new_quota(setting), edits, distance, limits[1])
    }

    /// How much further it may expand than the current setting.
    pub(super) fn new_quota(&self, setting: &Setting) -> u32 {
        setting.limits()[1].saturating_sub(self.current.limits()[1])
    }

    /// The keys whose values are not the current ones, the limits first.
    pub(super) fn changes(&self, setting: &Setting) -> Vec<Assignment> {
        let limits = LIMITS.into_iter().zip(setting.limits()).zip(self.current.limits());
        let changed = limits.filter(|((_, value), now)| value != now);
        let changed = changed.map(|((key, value), _)| (key.to_owned(), value.to_string()));
        changed.chain(setting.others.iter().cloned()).collect()
    }

    /// The scenario with these changes, under the current SLO.
    pub(super) fn held(&self, changes: &[Assignment]) -> Result<Held, String> {
        let changed = self.scenario.with(changes);
        changed.and_then(|it| it.held_to(&self.current.config, &[])).map_err(|it| it.to_string())
    }

    /// Spelt as in `--vary` if it is there, so that `60s` and `1m` are not taken for a change.
    pub(super) fn current_value(&self, key: &str) -> String {
        if let Some(index) = LIMITS.iter().position(|limit| *limit == key) {
            return self.current.limits()[index].to_string();
        }
        let changes_nothing = |value: &&String| {
            self.scenario.with(&[(key, value)]).is_ok_and(|it| *it.config() == self.current.config)
        };
        let listed = self.requested.iter().filter(|axis| axis.key == key).flat_map(|it| &it.values);
        let spelt = listed.into_iter().find(changes_nothing).cloned();
        spelt.or_else(|| self.scenario.written(key)).unwrap_or("null".to_owned())
    }
}

fn is_limit(key: &str) -> bool {
    LIMITS.contains(&key)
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
        assert_eq!((limits(1000).len(), limits(1000).last()), (48, Some(&[100, 100, 0, 0])));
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
