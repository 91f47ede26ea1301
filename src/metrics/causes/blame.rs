//! Remembers what took each VM out, through its restarts and its replacement.

use std::collections::VecDeque;

use super::Source;
use crate::model::time::{MINUTE, NEVER};
use crate::model::{Config, Millis, Status};
use crate::policy::{Operation, Reason};
use crate::sim::{Cause, Change, Condition, Route, SimEvent, Stage, VmSnapshot};

/// A probe that was sent during a fault may time out this long after the VM has recovered.
const LONGEST_TIMEOUT: Millis = MINUTE;

/// What is to blame, and when it happened. The earlier sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Blame {
    pub since: Millis,
    pub source: Source,
}

#[derive(Clone, Copy)]
struct Case {
    /// Kept after the VM is back, as a check may still act on what it saw.
    blame: Blame,
    /// `NEVER` while the group is short of this VM.
    back_at: Millis,
    is_leaving: bool,
    /// The group is short of a part of it, even if it serves.
    is_cold: bool,
    /// Nothing but its load has stopped it serving, or failed its checks, in its present status.
    is_overloaded: bool,
    /// The group has stopped it for that, and it is not back.
    is_casualty: bool,
    /// It has reached a deadline in its present status.
    is_overdue: bool,
    /// A setting is why it has to start, and takes the time until it runs.
    detour: Option<Stage>,
}

impl Case {
    const CLEAN: Self = Self {
        blame: Blame { since: NEVER, source: Source::Demand },
        back_at: 0,
        is_leaving: false,
        is_cold: false,
        is_overloaded: false,
        is_casualty: false,
        is_overdue: false,
        detour: None,
    };
}

pub(super) struct Blames {
    has_load: bool,
    warmup_costs: bool,
    /// By `VmId::index`.
    cases: Vec<Case>,
    /// By zone, oldest first: VMs that were deleted and are not replaced yet, counted by source.
    vacancies: Vec<VecDeque<(Blame, u32)>>,
    /// By zone: new VMs that a deadline has had deleted, and that are yet to be created again.
    false_starts: Vec<u32>,
    /// VMs that the autoscaler has taken away, and that have not been created again.
    scaled_in: u32,
    /// Whether `of_vacancies` may give another answer for the same total.
    has_vacancy_news: bool,
    /// The group may have fewer vacancies than these, as after a shrink.
    pub may_have_stale_vacancies: bool,
    /// Of the last template.
    release: Source,
    target: u32,
    /// The last change of the target.
    resize: Blame,
    /// The last was a `resize` event that took VMs away.
    is_shrunk: bool,
    /// Those that raise the demand, by their factors.
    spikes: Vec<(f64, Blame)>,
    /// The root of the last overload, and until when that is known to have lasted.
    overload: Option<(Blame, Millis)>,
}

impl Blames {
    pub fn new(config: &Config) -> Self {
        Self {
            has_load: config.load.is_some(),
            warmup_costs: config.costly_warmup().is_some(),
            cases: vec![Case::CLEAN; config.group.size as usize],
            vacancies: vec![VecDeque::new(); config.group.zones.len()],
            false_starts: vec![0; config.group.zones.len()],
            scaled_in: 0,
            has_vacancy_news: false,
            may_have_stale_vacancies: false,
            release: Source::Demand,
            target: config.group.size,
            resize: Blame { since: 0, source: Source::Demand },
            is_shrunk: false,
            spikes: Vec::new(),
            overload: None,
        }
    }

    pub fn of(&self, vm: usize) -> Blame {
        self.cases[vm].blame
    }

    pub fn is_overloaded(&self, vm: usize) -> bool {
        self.cases[vm].is_overloaded
    }

    pub fn is_casualty(&self, vm: usize) -> bool {
        self.cases[vm].is_casualty
    }

    pub fn detour(&self, vm: usize) -> Option<Stage> {
        self.cases[vm].detour
    }

    pub fn of_target(&self) -> Blame {
        self.resize
    }

    pub fn take_vacancy_news(&mut self) -> bool {
        std::mem::take(&mut self.has_vacancy_news)
    }

    /// The zone's `total` vacancies. Those that no deletion explains came with the target.
    pub fn of_vacancies(&mut self, zone: usize, total: u32) -> impl Iterator<Item = (Blame, u32)> {
        let rest = self.trim_vacancies(zone, total);
        self.vacancies[zone].iter().copied().chain((rest > 0).then_some((self.resize, rest)))
    }

    /// Forgets those beyond the zone's `total`. Returns how many of that no deletion explains.
    pub fn trim_vacancies(&mut self, zone: usize, total: u32) -> u32 {
        let mut rest = total;
        self.vacancies[zone].retain_mut(|(_, count)| {
            *count = rest.min(*count);
            rest -= *count;
            *count > 0
        });
        rest
    }

    /// Whatever first took capacity away or raised the demand, for an overload between two times.
    pub fn of_overload(&mut self, now: Millis, until: Millis) -> Blame {
        let ongoing = self.overload.filter(|(_, until)| *until >= now);
        let root = ongoing.map_or_else(|| self.first_strain(now), |(root, _)| root);
        self.overload = Some((root, until));
        root
    }

    #[inline(never)]
    fn first_strain(&self, now: Millis) -> Blame {
        let out = self
            .cases
            .iter()
            .filter(|case| case.back_at >= now || case.is_cold && !case.is_leaving)
            .map(|case| case.blame);
        let deleted = self.vacancies.iter().flatten().map(|(blame, _)| *blame);
        let spikes = self.spikes.iter().map(|(_, blame)| *blame);
        let all = out.chain(deleted).chain(spikes).chain(self.is_shrunk.then_some(self.resize));
        let first = all.filter(|blame| blame.since <= now).min();
        first.unwrap_or(Blame { since: now, source: Source::Demand })
    }

    /// Its helpers take single values. Passing on a part of the event would keep all of it in memory.
    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        if let SimEvent::Vm { vm, change: Change::Status(_) | Change::Fault(_), cause } = event
            && self.has_load
            && let Some(case) = self.cases.get_mut(vm.id.index())
        {
            let is_healed = matches!(cause, Cause::Ordered(Operation::Stop, Reason::Unhealthy));
            case.is_casualty |= std::mem::take(&mut case.is_overloaded) && is_healed;
        }
        match event {
            SimEvent::Vm { vm, change: Change::Serving(true), .. } if self.has_load => {
                let case = &mut self.cases[vm.id.index()];
                (case.back_at, case.is_casualty) = (now, false);
            }
            SimEvent::Vm { vm, change: Change::Serving(false), cause } if self.has_load => {
                let has_left = matches!(cause, Cause::Routed(Route::Detached | Route::Ejected));
                self.on_loss(vm.id.index(), has_left, matches!(cause, Cause::TooSlow), now);
            }
            SimEvent::Vm { vm, change: Change::Warm(is_warm), .. } => {
                self.cases[vm.id.index()].is_cold = !is_warm && self.warmup_costs;
            }
            SimEvent::Vm { vm, change: Change::Fault(_), cause } if vm.serving => {
                let source = match cause {
                    Cause::Fault { event, .. } | Cause::ZoneLostPower { event } => event.into(),
                    _ => Source::Expiry,
                };
                self.cases[vm.id.index()].blame = Blame { since: now, source };
            }
            SimEvent::Vm { vm, change: Change::Status(status), cause } => match cause {
                Cause::Ordered(Operation::Create, reason) => {
                    self.on_creation(vm.id.index(), vm.zone, reason, now)
                }
                Cause::Ordered(Operation::Stop, reason) if vm.serving => {
                    self.on_order(vm.id.index(), vm.status, reason, now);
                }
                Cause::Ordered(Operation::Stop, reason) => self.on_halt(vm, reason),
                _ if status == Status::Stopped => self.cases[vm.id.index()].is_cold = false,
                _ if status.is_running() => {
                    let case = &mut self.cases[vm.id.index()];
                    (case.is_overdue, case.detour) = (false, None);
                    // It may have made the next try needless.
                    self.false_starts[vm.zone] = 0;
                    if vm.is_new {
                        self.on_arrival(vm.id.index(), vm.zone, vm.serving, now)
                    }
                }
                _ => {}
            },
            SimEvent::Retired { vm, reason } => self.on_retired(vm, reason, now),
            SimEvent::Suspected { vm, fault } => self.on_suspicion(vm.index(), fault, now),
            SimEvent::Overdue { vm } => self.cases[vm].is_overdue = true,
            SimEvent::RolloutBegan { event } => self.release = event.into(),
            SimEvent::Group { change, cause, .. } => self.on_group_change(change, cause, now),
            _ => {}
        }
    }

    /// A VM that stays in rotation, and that nothing has just struck, is overloaded.
    #[inline(never)]
    fn on_loss(&mut self, vm: usize, has_left: bool, is_slow: bool, now: Millis) {
        let case = self.cases[vm];
        if !has_left && case.blame.since != now {
            self.cases[vm].blame = self.of_overload(now, now);
            self.cases[vm].is_overloaded = is_slow && !case.is_cold;
        }
        if !case.is_leaving {
            self.cases[vm].back_at = NEVER;
        }
    }

    #[inline(never)]
    fn on_suspicion(&mut self, vm: usize, fault: Option<usize>, now: Millis) {
        let Case { blame, back_at, is_cold, is_overloaded, .. } = self.cases[vm];
        let has_just_recovered =
            blame.since <= now && back_at.saturating_add(LONGEST_TIMEOUT) >= now;
        (self.cases[vm].blame, self.cases[vm].is_overloaded) = match fault {
            Some(event) => (Blame { since: now, source: event.into() }, false),
            None if self.has_load && !has_just_recovered => (self.of_overload(now, now), !is_cold),
            None => (blame, is_overloaded),
        };
    }

    /// The group takes out a VM that serves. One that it thinks broken has its blame already.
    #[inline(never)]
    fn on_order(&mut self, vm: usize, status: Status, reason: Reason, now: Millis) {
        let source = match reason {
            Reason::Expired => Source::Expiry,
            Reason::Outdated => self.release,
            Reason::Replaced if status == Status::RunningOutdated => self.release,
            Reason::Shrunk | Reason::UnevenZones => self.resize.source,
            _ => return,
        };
        self.cases[vm].blame = Blame { since: now, source };
    }

    /// The group stops a VM that does not serve.
    #[inline(always)]
    fn on_halt(&mut self, vm: VmSnapshot, reason: Reason) {
        let case = &mut self.cases[vm.id.index()];
        if !case.is_leaving {
            let is_late = std::mem::take(&mut case.is_overdue) && reason == Reason::MissedDeadline;
            case.detour = is_late.then_some(Stage::MissingDeadline);
        }
    }

    #[inline(never)]
    fn on_retired(&mut self, vm: VmSnapshot, reason: Reason, now: Millis) {
        if vm.serving {
            self.on_order(vm.id.index(), vm.status, reason, now);
        }
        self.on_halt(vm, reason);
        let case = &mut self.cases[vm.id.index()];
        (case.is_leaving, case.back_at) = (true, 0);
        self.false_starts[vm.zone] += u32::from(case.detour.is_some());
        if vm.is_new || matches!(reason, Reason::Replaced | Reason::Shrunk | Reason::UnevenZones) {
            return;
        }
        (self.has_vacancy_news, self.may_have_stale_vacancies) = (true, true);
        let vacancies = &mut self.vacancies[vm.zone];
        match vacancies.back_mut() {
            Some((last, count)) if last.source == case.blame.source => *count += 1,
            _ => vacancies.push_back((case.blame, 1)),
        }
    }

    #[inline(never)]
    fn on_creation(&mut self, vm: usize, zone: usize, reason: Reason, now: Millis) {
        let blame = match reason {
            Reason::ReplacesBroken(old) => self.of(old.index()),
            Reason::ReplacesOutdated(_) => Blame { since: now, source: self.release },
            _ => self.vacancies[zone].front().map_or(self.resize, |(blame, _)| *blame),
        };
        self.cases.resize(self.cases.len().max(vm + 1), Case::CLEAN);
        let is_growth = self.vacancies[zone].is_empty()
            && !matches!(reason, Reason::ReplacesBroken(_) | Reason::ReplacesOutdated(_));
        let detour = if self.false_starts[zone] > 0 {
            self.false_starts[zone] -= 1;
            Some(Stage::MissingDeadline)
        } else if is_growth && self.scaled_in > 0 {
            self.scaled_in -= 1;
            Some(Stage::Autoscaler)
        } else {
            None
        };
        self.cases[vm] = Case { blame, detour, ..Case::CLEAN };
    }

    /// A new VM is running, and fills the oldest vacancy. It may not be serving yet.
    #[inline(never)]
    fn on_arrival(&mut self, vm: usize, zone: usize, serves: bool, now: Millis) {
        let (case, vacancies) = (&mut self.cases[vm], &mut self.vacancies[zone]);
        if let Some((blame, count)) = vacancies.front_mut() {
            (case.blame, *count) = (*blame, *count - 1);
            (self.has_vacancy_news, self.may_have_stale_vacancies) = (true, true);
        }
        vacancies.pop_front_if(|(_, count)| *count == 0);
        case.back_at = if serves { now } else { NEVER };
    }

    #[inline(never)]
    fn on_group_change(&mut self, change: Change, cause: Cause, now: Millis) {
        let of = |event: usize| Blame { since: now, source: event.into() };
        match (change, cause) {
            (Change::Target(target), _) => {
                let fewer = std::mem::replace(&mut self.target, target).saturating_sub(target);
                let shrinks = fewer > 0;
                if shrinks {
                    self.false_starts.fill(0);
                }
                self.is_shrunk = shrinks && matches!(cause, Cause::Resized { .. });
                (self.has_vacancy_news, self.may_have_stale_vacancies) = (true, true);
                self.resize = match cause {
                    Cause::Resized { event } => of(event),
                    _ if shrinks => {
                        self.scaled_in += fewer;
                        Blame { since: now, source: Source::Demand }
                    }
                    _ => self.of_overload(now, now),
                };
            }
            (_, Cause::ConditionBegan { event, condition: Condition::Spike(factor), .. })
                if factor > 1.0 && self.spikes.iter().all(|(other, _)| *other != factor) =>
            {
                self.spikes.push((factor, of(event)));
            }
            (_, Cause::ConditionEnded(Condition::Spike(factor))) => {
                self.spikes.retain(|(other, _)| *other != factor);
            }
            _ => {}
        }
    }
}
