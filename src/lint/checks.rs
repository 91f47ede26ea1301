//! Whether a broken VM is healed, and only a broken one.

use super::boots::slow_boot;
use super::finding::Severity::{Serious, Warning};
use super::finding::{Draft, Rule};
use crate::change::*;
use crate::model::time::{MINUTE, SECOND, exact};
use crate::model::{Balancer, Check, Config, GroupSpec, HealingAction, Millis, Sees};
use crate::scenario::Scenario;

/// A live migration usually pauses a VM for no longer than this.
const LONGEST_PAUSE: Millis = 10 * SECOND;

pub(super) fn no_health_check(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let ejects = |balancer: &Balancer| balancer.checks && balancer.check.sees == Sees::Application;
    let consequence = match group.balancer.filter(ejects) {
        Some(_) => {
            "A hung application is never healed. The balancer stops sending it traffic, but its \
             check restarts nothing, so fewer and fewer VMs serve."
        }
        None => "A hung application is never healed: the group sees only whether the VM is on.",
    };
    group.health_checks.is_empty().then(|| {
        let problem = "the group has no health check of its own";
        Rule::NoHealthCheck.found(Serious, problem, consequence).fix([sighted_check(scenario)])
    })
}

pub(super) fn blind_check(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let sees = group.health_checks.iter().map(|check| check.sees).min()?;
    let consequence = match sees {
        Sees::Application => return None,
        Sees::Port => {
            "A hung or slow application still accepts connections, so it is never healed."
        }
        Sees::Host => {
            "An application that hangs, exits or never starts is never healed, and a VM passes \
             while it still boots."
        }
    };
    let problem = format!("the group's health check {}", blindness(sees));
    Some(Rule::BlindCheck.found(Warning, problem, consequence).fix([sighted_check(scenario)]))
}

pub(super) fn blind_balancer(group: &GroupSpec) -> Option<Draft> {
    let sees = group.balancer.filter(|balancer| balancer.checks)?.check.sees;
    let unseen = match sees {
        Sees::Application => return None,
        Sees::Port => "is hung or slow",
        Sees::Host => "is hung, has exited or still boots",
    };
    let problem = format!("the balancer's check {}", blindness(sees));
    let consequence =
        format!("The balancer goes on sending traffic to an application that {unseen}.");
    let fix = Design::of(&BALANCER_SEES, Value::Word(Sees::Application.name()));
    Some(Rule::BlindBalancer.found(Warning, problem, consequence).fix([fix]))
}

fn blindness(sees: Sees) -> &'static str {
    match sees {
        Sees::Host => "connects to another port than the application's, such as SSH",
        _ => "only opens a TCP connection",
    }
}

/// The group's checks that a silent application fails.
fn watchful(group: &GroupSpec) -> impl Iterator<Item = &Check> {
    group.health_checks.iter().filter(|check| check.sees == Sees::Application)
}

pub(super) fn healing_off(group: &GroupSpec) -> Option<Draft> {
    let consequence = "A VM that crashes, hangs or is preempted stays down.";
    (group.settings.auto_healing_action == HealingAction::None).then(|| {
        let fix = Design::of(&HEALING_ACTION, Value::Word("restart"));
        Rule::HealingOff.found(Serious, "auto_healing_action is none", consequence).fix([fix])
    })
}

/// A VM must pass every check, so one strict check is enough.
pub(super) fn strict_check(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let balancer =
        group.balancer.filter(|it| it.checks && it.check.sees == Sees::Application)?.check;
    let quickest = watchful(group).map(patience).min()?;
    let timeout = watchful(group).map(|check| check.timeout).min()?;
    let consequence = if quickest <= patience(&balancer) {
        format!(
            "The group gives up on a silent VM after {}, and the balancer after {}. A VM that \
             only needed a break from traffic is restarted, and under overload each restart adds \
             to the load on the rest.",
            exact(quickest),
            exact(patience(&balancer)),
        )
    } else if timeout < balancer.timeout {
        format!(
            "The group waits {} for an answer, and the balancer {}. A slow VM that the balancer \
             still uses gets a restart.",
            exact(timeout),
            exact(balancer.timeout),
        )
    } else {
        return None;
    };
    let problem = "the group's health check is no softer than the balancer's";
    let draft = Rule::StrictCheck.found(Warning, problem, consequence);
    Some(draft.fix(softer_checks(scenario)).or("make the balancer's check quicker"))
}

pub(super) fn migration_restarts(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let quickest = group.health_checks.iter().map(patience).min()?;
    let heals = group.settings.auto_healing_action != HealingAction::None;
    let problem = format!("the health check gives up on a silent VM after {}", exact(quickest));
    let consequence = format!(
        "A live migration can pause a VM for up to {}. The group then restarts a healthy VM.",
        exact(LONGEST_PAUSE)
    );
    (heals && quickest <= LONGEST_PAUSE).then(|| {
        Rule::MigrationRestarts.found(Warning, problem, consequence).fix(softer_checks(scenario))
    })
}

/// A moderate check, a quick one and a patient one. Each is softer than the balancer's, and sits
/// out a live migration.
pub(crate) fn sound_checks(config: &Config) -> [Check; 3] {
    let balancer = config.group.balancer.filter(|it| it.checks).map(|it| it.check);
    let overload = config.load.as_ref().map_or(0, |load| load.overload_latency);
    [(5, 5), (3, 1), (10 + overload.div_ceil(SECOND), 10)].map(|(timeout_s, gap_s)| {
        let timeout = (timeout_s * SECOND).max(balancer.map_or(0, |check| check.timeout));
        let timeout = timeout.next_multiple_of(SECOND).min(MINUTE);
        let interval = timeout + gap_s * SECOND;
        let mut check = Check { interval, timeout, unhealthy_threshold: 3, ..Check::default() };
        while balancer.is_some_and(|theirs| patience(&check) <= patience(&theirs)) {
            match check {
                Check { unhealthy_threshold: ..10, .. } => check.unhealthy_threshold += 1,
                _ if check.interval + 5 * SECOND <= 5 * MINUTE => check.interval += 5 * SECOND,
                _ => break,
            }
        }
        check
    })
}

fn softer_checks(scenario: &Scenario) -> [Design; 3] {
    sound_checks(scenario.config()).map(|check| check_fix(scenario, check))
}

/// The group's own check, of the application. It waits for the boot, so the balancer need not.
pub(super) fn sighted_check(scenario: &Scenario) -> Design {
    let config = scenario.config();
    match config.group.health_checks.is_empty() {
        true => check_fix(scenario, sound_checks(config)[0]),
        false => {
            let design = Design::of(&CHECK_SEES, Value::Word(Sees::Application.name()));
            design.and(&deadline_for_boots(scenario)).completed(config)
        }
    }
}

/// Adds this check, or gives its numbers to those that the group has.
pub(crate) fn check_fix(scenario: &Scenario, check: Check) -> Design {
    if scenario.config().group.health_checks.is_empty() {
        return deadline_for_boots(scenario).with(&HEALTH_CHECK, Value::Check(check));
    }
    let numbers = [
        (&CHECK_INTERVAL, Value::Time(check.interval)),
        (&CHECK_TIMEOUT, Value::Time(check.timeout)),
        (&CHECK_UNHEALTHY, Value::Count(check.unhealthy_threshold)),
    ];
    Design::from_iter(numbers).completed(scenario.config())
}

/// A check that is the first to wait for boots needs a deadline that they can meet.
fn deadline_for_boots(scenario: &Scenario) -> Design {
    let (group, deadline) = (&scenario.config().group, ample_deadline(scenario));
    let awaited_boots = group.health_checks.iter().any(|check| check.sees != Sees::Host);
    let is_needed =
        !awaited_boots && group.max_checking_health_duration.is_none_or(|now| now < deadline);
    is_needed.then_some((&DEADLINE, Value::Time(deadline))).into_iter().collect()
}

/// From the start of the first unanswered probe to the unhealthy verdict.
fn patience(check: &Check) -> Millis {
    let further_probes = Millis::from(check.unhealthy_threshold - 1);
    further_probes.saturating_mul(check.period(false, check.timeout)).saturating_add(check.timeout)
}

/// A deadline that is too short makes an endless loop, so a boot time that is only a guess gets one
/// that covers a boot of several minutes.
pub(crate) fn ample_deadline(scenario: &Scenario) -> Millis {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let range = config.guess("timings.boot");
    let is_guessed =
        range.is_some() || scenario.assumptions().iter().any(|it| it.key == "timings.boot");
    let boot = slow_boot(config) as f64 * range.map_or(1.0, |it| it.range.most / it.range.usual);
    let all = group.checks().chain(sound_checks(config));
    let passing = all.map(|it| it.interval * Millis::from(it.healthy_threshold)).max();
    let ample = 2 * (boot as Millis + passing.unwrap_or(0));
    ample.next_multiple_of(MINUTE).max(if is_guessed { 20 * MINUTE } else { 5 * MINUTE })
}
