//! The model of `simpy_model.py`, in its skip mode, on the desque crate: four events an incident,
//! and a queue for three restart slots in place of a policy.

use std::collections::VecDeque;

use desque::SimState;
use desque::serial::{Event, Simulation};
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

const VMS: usize = 100;
const SLOTS: usize = 3;
const DAY_MS: u64 = 86_400_000;
const HORIZON_MS: u64 = 30 * DAY_MS;
const MTBF_MS: f64 = 2.0 * DAY_MS as f64;
const PERIOD_MS: u64 = 2_000;
const TIMEOUT_MS: u64 = 1_000;
const PROBES_IN_A_ROW: u64 = 2;
const RESTART_MEDIAN_MS: f64 = 60_000.0;
const RESTART_SIGMA: f64 = 0.3;

struct Fleet {
    random: Xoshiro256PlusPlus,
    phases: Vec<u64>,
    free_slots: usize,
    waiting: VecDeque<usize>,
    down_ms: u64,
    incidents: u64,
}

impl SimState<u64> for Fleet {}

impl Fleet {
    fn uptime(&mut self) -> u64 {
        (self.random.sample::<f64, _>(Exp1) * MTBF_MS) as u64
    }

    fn restart_time(&mut self) -> u64 {
        let normal: f64 = self.random.sample(StandardNormal);
        (RESTART_MEDIAN_MS * (RESTART_SIGMA * normal).exp()) as u64
    }

    fn until_last_probe(&self, vm: usize, now: u64) -> u64 {
        PERIOD_MS - (now + self.phases[vm]) % PERIOD_MS + (PROBES_IN_A_ROW - 1) * PERIOD_MS
    }
}

#[derive(Debug)]
enum Step {
    Hang(usize),
    Unhealthy(usize),
    Restarted(usize),
    Healthy(usize),
}

impl Event<Fleet, u64> for Step {
    fn execute(&mut self, simulation: &mut Simulation<Fleet, u64>) -> desque::Result {
        let now = *simulation.current_time();
        let fleet = simulation.state_mut();
        let (next, delay) = match *self {
            Self::Hang(vm) => {
                // As if it stayed down; the rest is taken off when it is healthy.
                fleet.down_ms += HORIZON_MS - now;
                (Self::Unhealthy(vm), fleet.until_last_probe(vm, now) + TIMEOUT_MS)
            }
            Self::Unhealthy(vm) if fleet.free_slots == 0 => {
                fleet.waiting.push_back(vm);
                return Ok(());
            }
            Self::Unhealthy(vm) => {
                fleet.free_slots -= 1;
                (Self::Restarted(vm), fleet.restart_time())
            }
            Self::Restarted(vm) => (Self::Healthy(vm), fleet.until_last_probe(vm, now)),
            Self::Healthy(vm) => {
                fleet.down_ms -= HORIZON_MS - now;
                fleet.incidents += 1;
                fleet.free_slots += 1;
                let uptime = fleet.uptime();
                if let Some(next) = fleet.waiting.pop_front() {
                    simulation.schedule_now(Self::Unhealthy(next))?;
                }
                (Self::Hang(vm), uptime)
            }
        };
        schedule(simulation, next, now + delay)
    }
}

fn schedule(simulation: &mut Simulation<Fleet, u64>, step: Step, time: u64) -> desque::Result {
    if time < HORIZON_MS { simulation.schedule(step, time) } else { Ok(()) }
}

/// The incidents of so many runs, and the share of the time for which a VM served.
pub fn simulate(runs: u64) -> Result<(u64, f64), desque::Error> {
    let (mut incidents, mut down_ms) = (0, 0);
    for run in 0..runs {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(run);
        let phases = (0..VMS).map(|_| random.random_range(0..PERIOD_MS)).collect();
        let waiting = VecDeque::new();
        let fleet = Fleet { random, phases, free_slots: SLOTS, waiting, down_ms: 0, incidents: 0 };
        let mut simulation = Simulation::new(fleet, 0);
        for vm in 0..VMS {
            let uptime = simulation.state_mut().uptime();
            schedule(&mut simulation, Step::Hang(vm), uptime)?;
        }
        simulation.run()?;
        incidents += simulation.state().incidents;
        down_ms += simulation.state().down_ms;
    }
    Ok((incidents, 1.0 - down_ms as f64 / (runs * VMS as u64 * HORIZON_MS) as f64))
}
