//! The changes that are worth trying from a setting.

use super::space::Setting;
use crate::change::*;
use crate::lint;
use crate::model::facts::unusable;
use crate::model::time::{HOUR, MINUTE, SECOND};
use crate::model::{Config, Millis};
use crate::scenario::Scenario;
use crate::sim::Stage;

/// No more zones than this are advised.
const MOST_ZONES: usize = 3;
const LIMIT_RUNGS: [u32; 9] = [0, 1, 2, 3, 4, 6, 10, 20, 50];
const TIME_RUNGS: [Millis; 6] = [1, 2, 5, 10, 20, 30];

/// One limit changed at a time, and the two main ones together at their highest.
pub(super) fn limits(config: &Config) -> Vec<Design> {
    let (spare, top) = (spare(config), top(config));
    let rungs = |key, most: u32| {
        let values = LIMIT_RUNGS.into_iter().filter(move |rung| *rung < most).chain([most]);
        values.map(move |value| Design::of(key, Value::Count(value)))
    };
    // A cap on starts can help only where they slow each other down.
    let most_creating = if config.timings.parallel_starts.is_some() { top } else { 0 };
    let caps = rungs(&MAX_CREATING, most_creating).chain(rungs(&MAX_DELETING, 0));
    let moves = rungs(&MAX_UNAVAILABLE, spare).chain(rungs(&MAX_EXPANSION, top)).chain(caps);
    moves.chain(generous(config)).filter(|it| keeps_restarts(it, config)).collect()
}

/// A few limits that show what a group of this size can do.
pub(super) fn generous(config: &Config) -> Vec<Design> {
    let (spare, top, now) = (spare(config), top(config), config.group.settings);
    let pairs = [
        [now.max_unavailable.min(spare), now.max_expansion],
        [spare, now.max_expansion],
        [0, top],
        [spare, top],
    ];
    let design = |[unavailable, expansion]: [u32; 2]| {
        let values = [unavailable, expansion, 0, 0].map(Value::Count);
        Design::from_iter(LIMITS.into_iter().zip(values)).completed(config)
    };
    pairs.map(design).into_iter().filter(|it| keeps_restarts(it, config)).collect()
}

/// Without restarts, all healing rests on a quota for new VMs, which may not be there.
fn keeps_restarts(design: &Design, config: &Config) -> bool {
    let ends_them = design.get(&MAX_UNAVAILABLE) == Some(&Value::Count(0));
    !ends_them || spare(config) == 0 || config.group.settings.quota.is_some()
}

/// The highest limit that can make a difference.
fn top(config: &Config) -> u32 {
    let (group, [_, most]) = (&config.group, config.target_range());
    most.max(group.size).div_ceil(group.groups()).clamp(1, 100)
}

fn spare(config: &Config) -> u32 {
    lint::spare_vms(config).min(top(config))
}

/// Those that add no VM: the fixes of warnings, and other values of the keys that govern `stages`.
pub(super) fn free(setting: &Setting, stages: &[Stage]) -> Vec<Design> {
    let (scenario, config) = (&setting.scenario, setting.config());
    let is_free =
        |fix: &Design| !fix.is_empty() && fix.changes.iter().all(|it| !it.key.tuned.costs());
    let fixes = lint::findings(scenario).into_iter().map(|it| it.changes).filter(is_free);
    // A check or a deadline that stops sound VMs does its harm in every stage of a restart.
    let causes_restarts = |key: &&Key| {
        [&HEALTH_CHECK, &DEADLINE, &STARTUP_DURATION].contains(key)
            && stages.contains(&Stage::Booting)
    };
    let governing = KEYS.iter().filter(|key| {
        key.tuned == Tuned::Around
            && (key.governs.iter().any(|it| stages.contains(it)) || causes_restarts(key))
    });
    let any_zone =
        config.group.has_strict_locality().then(|| Design::of(&LOCALITY, Value::Word("none")));
    fixes.chain(governing.flat_map(|key| around(key, scenario))).chain(any_zone).collect()
}

fn around(key: &'static Key, scenario: &Scenario) -> Vec<Design> {
    let config = scenario.config();
    let has_check = !config.group.health_checks.is_empty();
    let values: Vec<Value> = match (key.form, (key.read)(config)) {
        (Form::Check, _) => return checks(scenario),
        (Form::Zones, _) => return zones(scenario),
        _ if *key == DEADLINE => {
            Vec::from_iter(has_check.then(|| Value::Time(lint::ample_deadline(scenario))))
        }
        _ if *key == STARTUP_DURATION => startup_durations(config).map(Value::Time).collect(),
        (Form::Time(least, most), Some(Value::Time(now))) => {
            let times = [least, now / 2, 2 * now].map(|it| it.next_multiple_of(SECOND));
            times.map(|it| Value::Time(it.clamp(least, most))).into()
        }
        (Form::Count(least, most), Some(Value::Count(now))) => {
            [least, now / 2, 2 * now].map(|it| Value::Count(it.clamp(least, most))).into()
        }
        _ => Vec::new(),
    };
    values.into_iter().map(|value| Design::of(key, value)).collect()
}

fn checks(scenario: &Scenario) -> Vec<Design> {
    lint::sound_checks(scenario.config()).map(|check| lint::check_fix(scenario, check)).into()
}

/// Those that may keep a check from restarting VMs over and over, the least change first.
pub(super) fn against_a_loop(scenario: &Scenario) -> Vec<Design> {
    let wait =
        past_stalls(scenario.config()).map(|it| Design::of(&STARTUP_DURATION, Value::Time(it)));
    let ample = lint::ample_deadline(scenario);
    let is_short =
        scenario.config().group.max_checking_health_duration.is_some_and(|it| it < ample);
    let deadline = is_short.then(|| Design::of(&DEADLINE, Value::Time(ample)));
    wait.into_iter().chain(deadline).chain(checks(scenario)).collect()
}

fn past_stalls(config: &Config) -> Option<Millis> {
    let time = lint::time_past_stalls(config, 0.99)?.next_multiple_of(10 * SECOND);
    (config.group.startup_duration < time && time <= HOUR).then_some(time)
}

/// A check waits for the boot, but not for the warm-up. Any longer wait only slows healing.
fn startup_durations(config: &Config) -> impl Iterator<Item = Millis> {
    let covering =
        |share| lint::time_to_serve(config, share).next_multiple_of(10 * SECOND).min(HOUR);
    let times = match config.costly_warmup() {
        Some(_) => [0.5, 0.9, 0.99, 0.999].map(covering).to_vec(),
        None => vec![covering(0.9).min(config.group.startup_duration)],
    };
    times.into_iter().chain(past_stalls(config))
}

/// One more zone, and two. Past `spare_zones` they are stand-ins, which no patch writes.
pub(super) fn zones(scenario: &Scenario) -> Vec<Design> {
    let (group, placement) = (&scenario.config().group, scenario.placement());
    let platform = placement.platform.as_deref();
    let spare = placement.spare_zones.iter().filter(|it| unusable(it, platform).is_none());
    let names = spare.cloned().chain((1..=MOST_ZONES).map(|number| format!("new-zone-{number}")));
    let names =
        names.filter(|name| !group.zones.iter().any(|zone| zone.eq_ignore_ascii_case(name)));
    let all = Vec::from_iter(group.zones.iter().cloned().chain(names));
    let can_help = scenario.config().events.iter().any(|event| event.kind.zone().is_some());
    // An autoscaler's floor grows with the zones.
    let has_floor = group.auto_scale.is_some_and(|scale| scale.min_zone_size > 0);
    let most = if has_floor { MOST_ZONES } else { MOST_ZONES.min(group.size as usize) };
    let counts =
        (group.zones.len() + 1..=most).filter(|_| can_help && lint::may_add_zones(scenario));
    counts.map(|count| Design::of(&ZONES, Value::Zones(all[..count].to_vec()))).collect()
}

/// Every value that a key which costs may take in `scenario`, from the cheapest to the safest.
pub(super) fn ladder(key: &'static Key, scenario: &Scenario) -> Vec<Value> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let is_idle = config.load.is_none() && ![&SIZE, &MIN_ZONE_SIZE, &PREEMPTIBLE].contains(&key);
    let mut names = key.alias.into_iter().chain([key.name]);
    let is_custom = *key == CPU_TARGET && names.all(|it| scenario.written(it).is_none());
    let Some(now) = (key.read)(config).filter(|_| key.tuned.costs() && !is_idle && !is_custom)
    else {
        return Vec::new();
    };
    let mut values: Vec<Value> = match key.form {
        Form::Count(least, _) => {
            let per_value = if *key == MIN_ZONE_SIZE { group.zones.len() as u32 } else { 1 };
            let step = if *key == MIN_ZONE_SIZE { 1 } else { group.groups() };
            let counts = least..=largest_size(scenario) / per_value;
            counts.filter(|count| count.is_multiple_of(step)).map(Value::Count).collect()
        }
        Form::Percent(..) => {
            (25..=85).step_by(5).map(|it| Value::Share(f64::from(it) / 100.0)).collect()
        }
        Form::Time(least, most) => {
            TIME_RUNGS.map(|it| Value::Time((it * MINUTE).clamp(least, most))).into()
        }
        _ => vec![Value::Flag(false)],
    };
    values.push(now);
    values.sort_by(|a, b| a.partial_cmp(b).expect("they are numbers"));
    values.dedup();
    if key.tuned == Tuned::Downwards {
        values.reverse();
    }
    values
}

/// The most VMs that are tried.
pub(super) fn largest_size(scenario: &Scenario) -> u32 {
    (3 * scenario.config().group.size_at_peak() + 2).min(lint::largest_size(scenario))
}

/// The changes of a design, in the parts that make sense only together. The limits are the last.
pub(super) fn parts(design: &Design, today: &Config) -> Vec<Design> {
    let fills_zones = matches!(design.get(&ZONES), Some(Value::Zones(it)) if it.len() > today.group.size as usize);
    let has_new_check = design.get(&HEALTH_CHECK).or(design.get(&CHECK_SEES)).is_some();
    let lead = |key: &'static Key| match key {
        _ if LIMITS.contains(&key) => LIMITS[0],
        _ if key.holder == Holder::Check
            || *key == CHECK_SEES
            || *key == DEADLINE && has_new_check =>
        {
            &HEALTH_CHECK
        }
        _ if [&SIZE, &INITIAL_SIZE, &MIN_ZONE_SIZE, &MAX_SIZE].contains(&key)
            || *key == ZONES && fills_zones =>
        {
            &SIZE
        }
        _ => key,
    };
    let of = |leader: &&'static Key| {
        let changes = design.changes.iter().filter(|it| lead(it.key) == *leader);
        Design { changes: changes.cloned().collect(), verbatim: Vec::new() }
    };
    let verbatim = Design { changes: Vec::new(), verbatim: design.verbatim.clone() };
    let parts = KEYS[1..].iter().map(of).chain([verbatim, of(&LIMITS[0])]);
    parts.filter(|part| !part.is_empty()).collect()
}
