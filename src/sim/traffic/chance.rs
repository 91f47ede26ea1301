//! The jobs that are late only because they come at random and differ in length.
//!
//! With a demand d and a capacity C, a job waits longer than W with a chance of P exp(-(C - d) W),
//! where P is its chance to wait at all. Such a queue takes long to build up, so d and C are means
//! over that time.

use crate::model::time::seconds;
use crate::model::{Config, Load};

/// A chance below exp(-16), one in nine million, is none.
const NEGLIGIBLE: f64 = 16.0;

pub(super) struct Chance {
    allowed_wait: f64,
    job_length: f64,
    /// In seconds.
    memory: f64,
    demand: f64,
    capacity: f64,
}

impl Chance {
    pub fn new(config: &Config, load: &Load, allowed_wait: f64) -> Self {
        let size = config.group.size_at_peak();
        let (demand, capacity) = (load.demand.mean(), f64::from(size) * load.vm_capacity);
        // Near the capacity, the likeliest way to a queue that one job in e^7, about a thousand,
        // meets takes C W^2 / 7. An exponential mean needs two of its memories to follow a change.
        let memory = (capacity * allowed_wait.powi(2) / 14.0).max(60.0);
        let demand = if demand < capacity { demand } else { 0.0 };
        Self { allowed_wait, job_length: seconds(load.latency), memory, demand, capacity }
    }

    pub fn share(&self) -> f64 {
        let exponent = (self.capacity - self.demand) * self.allowed_wait;
        match exponent {
            NEGLIGIBLE.. => 0.0,
            ..=0.0 => 1.0,
            _ => {
                // Sakasegawa's form of Erlang's C, for so many jobs at once.
                let servers = (self.capacity * self.job_length).max(1.0);
                let waits =
                    (self.demand / self.capacity).powf((2.0 * (servers + 1.0)).sqrt() - 1.0);
                waits * (-exponent).exp()
            }
        }
    }

    /// The spare capacity at which chance makes no job late.
    pub fn margin(&self) -> f64 {
        NEGLIGIBLE / self.allowed_wait
    }

    /// For how many seconds the share stays about the same, if this spare capacity lasts.
    pub fn holds_for(&self, spare: f64) -> f64 {
        let (mean, margin) = (self.capacity - self.demand, self.margin());
        let gap = (mean - spare).abs();
        if mean.min(spare) >= margin || mean.max(spare) <= 0.0 || gap * self.allowed_wait < 0.05 {
            return f64::INFINITY;
        }
        let room = (mean - margin).max(0.0) + (0.3 / self.allowed_wait).min(gap / 2.0);
        (self.memory * room / gap).max(self.memory / 32.0)
    }

    pub fn pass(&mut self, time: f64, demand: f64, capacity: f64) {
        let part = time / self.memory;
        // Most spans are short, and need no call to the maths library.
        let weight = if part < 0.01 { part - part * part / 2.0 } else { -(-part).exp_m1() };
        self.demand += (demand - self.demand) * weight;
        self.capacity += (capacity - self.capacity) * weight;
    }
}
