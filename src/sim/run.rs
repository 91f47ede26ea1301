//! The loop that takes a run from instant to instant.

use super::diagnosis::Ending;
use super::engine::Engine;
use super::probe::Prober;
use super::queue::{Entry, GroupTimer, Timer, VmTimer};
use super::random::Key;
use super::vm::Vm;
use super::{Observer, Simulator};
use crate::model::Millis;
use crate::model::time::{NEVER, exact};
use crate::policy::{self, Action, Observation};

/// A run may take this many steps at once, and `STEPS_IN_A_RUN` more spread over its duration.
/// One that is bound to pass the limit is then stopped early.
const STEPS_AT_ONCE: u64 = 10_000_000;
const STEPS_IN_A_RUN: u64 = 1_000_000_000;
const STEPS_BETWEEN_CHECKS: u64 = 1 << 12;

/// A run that has too much going on to finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "run {run} is on course for more than {STEPS_IN_A_RUN} events, the limit: it had {steps} by {}. \
     Look for timings of 0s, or for VMs that restart without end; or shorten `duration`",
    exact(*.now)
)]
pub(crate) struct Runaway {
    run: u64,
    steps: u64,
    now: Millis,
}

pub(super) struct Run<'a, O, P> {
    number: u64,
    engine: Engine<'a, O, P>,
    /// By `VmId::index`, with deleted ones until their index is reused.
    vms: Vec<Vm<P>>,
    actions: Vec<Action>,
}

impl<'a, O: Observer, P: Prober> Run<'a, O, P> {
    pub fn new(simulator: &'a Simulator, seed: u64, number: u64, observer: O) -> Self {
        let mut engine = Engine::new(simulator, Key::of_run(seed, number), observer);
        let first: Vec<_> = engine.group.vms().collect();
        let vms = first.into_iter().map(|id| engine.begin_running(id)).collect();
        Self { number, engine, vms, actions: Vec::new() }
    }

    pub fn play(mut self) -> Result<(O, Ending), Runaway> {
        let mut steps = 0;
        while self.take_steps() {
            steps += STEPS_BETWEEN_CHECKS;
            self.keep_within_bounds(steps)?;
        }
        let ending = self.engine.diagnose(&self.vms);
        Ok((self.engine.observer, ending))
    }

    /// Within an instant timers go off, then events happen, then the policy runs, and last the
    /// traffic is divided anew. Says whether the run goes on.
    #[inline(never)]
    fn take_steps(&mut self) -> bool {
        let Self { engine, vms, actions, .. } = self;
        for _ in 0..STEPS_BETWEEN_CHECKS {
            if engine.next_time() > engine.now {
                if engine.has_news {
                    run_policy(engine, vms, actions);
                    if engine.has_news || engine.next_time() == engine.now {
                        continue;
                    }
                }
                engine.settle_traffic(vms);
                let next = engine.next_time().min(engine.config.duration);
                let is_watched =
                    engine.observer.span(engine.now, next, &engine.level).is_continue();
                engine.now = next;
                if !is_watched || next == engine.config.duration {
                    return false;
                }
            }
            match engine.queue.pop_due(engine.now) {
                Some(entry) => go_off(entry, engine, vms),
                None => engine.meet_event(vms),
            }
        }
        true
    }

    fn keep_within_bounds(&mut self, steps: u64) -> Result<(), Runaway> {
        let Engine { queue, group_due, now, config, .. } = &mut self.engine;
        queue.tidy(|entry| {
            entry.time()
                == match entry.timer() {
                    Timer::Verdict(check) => self.vms[entry.vm()].watches[check].due,
                    Timer::Vm(timer) => self.vms[entry.vm()].due[timer as usize],
                    Timer::Group(timer) => group_due[timer as usize],
                }
        });
        let progress = *now as f64 / config.duration as f64;
        if steps > STEPS_AT_ONCE + (STEPS_IN_A_RUN as f64 * progress) as u64 {
            return Err(Runaway { run: self.number, steps, now: *now });
        }
        Ok(())
    }
}

impl<O, P> Engine<'_, O, P> {
    #[inline(always)]
    fn next_time(&self) -> Millis {
        self.queue.next_time().min(self.calendar.next_time())
    }
}

#[inline(always)]
fn go_off<O: Observer, P: Prober>(entry: Entry, engine: &mut Engine<O, P>, vms: &mut [Vm<P>]) {
    let is_live = |due: &mut Millis| *due == entry.time() && std::mem::replace(due, NEVER) != NEVER;
    // A group's timer has no VM, and the group may have none.
    let vm = entry.vm();
    match entry.timer() {
        Timer::Verdict(check) if is_live(&mut vms[vm].watches[check].due) => {
            engine.hear_check(&mut vms[vm], check)
        }
        Timer::Vm(timer) if is_live(&mut vms[vm].due[timer as usize]) => {
            let vm = &mut vms[vm];
            match timer {
                VmTimer::Stage => engine.finish_stage(vm),
                VmTimer::Boot => engine.finish_boot(vm),
                VmTimer::FaultPasses => engine.let_faults_pass(vm),
                VmTimer::Poll => engine.find_down(vm, "the status poll finds it powered off"),
                VmTimer::Expiry => engine.tell(vm, Observation::Expired),
                VmTimer::PowerCut => engine.reach_longest_life(vm),
            }
        }
        Timer::Group(timer) if is_live(&mut engine.group_due[timer as usize]) => match timer {
            GroupTimer::ConditionPasses => engine.let_conditions_pass(vms),
            GroupTimer::DemandStep => engine.step_demand(),
            GroupTimer::Scaling => engine.scale(),
        },
        _ => {}
    }
}

#[inline(always)]
fn run_policy<O: Observer, P: Prober>(
    engine: &mut Engine<O, P>,
    vms: &mut Vec<Vm<P>>,
    actions: &mut Vec<Action>,
) {
    engine.has_news = false;
    actions.clear();
    policy::decide(&mut engine.group, actions);
    for action in actions.iter() {
        engine.carry_out(action, vms);
    }
    if !engine.has_news && engine.observer.wants_waits(engine.now) {
        engine.observer.waits(engine.now, policy::waits(&engine.group));
    }
}
