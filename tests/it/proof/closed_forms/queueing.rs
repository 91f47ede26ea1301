//! Hung VMs queue for `max_unavailable` restarts, as machines do for repairmen: M/M/c//N.

use super::{Expected, assert_known, bare};

#[derive(Clone, Copy)]
struct Workshop {
    machines: u32,
    repairmen: u32,
    uptime: f64,
    detection: f64,
    repair: f64,
}

impl Workshop {
    /// The mean number that wait or are being repaired.
    fn queue(self) -> f64 {
        let (mut weight, mut total, mut weighted) = (1.0, 1.0, 0.0);
        for broken in 1..=self.machines {
            let failures = f64::from(self.machines - broken + 1) / (self.uptime + self.detection);
            weight *= failures * self.repair / f64::from(broken.min(self.repairmen));
            total += weight;
            weighted += weight * f64::from(broken);
        }
        weighted / total
    }

    fn repairs_a_second(self) -> f64 {
        (f64::from(self.machines) - self.queue()) / (self.uptime + self.detection)
    }

    fn unavailability(self) -> f64 {
        1.0 - self.repairs_a_second() * self.uptime / f64::from(self.machines)
    }

    fn wait(self) -> f64 {
        self.queue() / self.repairs_a_second() - self.repair
    }

    fn expected(self, formula: fn(Self) -> f64) -> Expected {
        let wrong = formula(Self { repairmen: self.repairmen + 1, ..self });
        Expected { right: formula(self), wrong, mistake: "one restart too many at once" }
    }
}

/// The formula is exact for a repair that is all exponential, so this one dwarfs the check's 3 s.
#[test]
fn machine_repairman() {
    let known =
        Workshop { machines: 20, repairmen: 3, uptime: 1_800.0, detection: 180.0, repair: 240.0 };
    assert_known(1.0 - known.unavailability(), 0.783_826);
    assert_known(known.wait(), 76.427);

    for (case, machines, repairmen, uptime) in [("2a", 10, 1, 36_000.0), ("2b", 20, 3, 22_500.0)] {
        let workshop = Workshop { machines, repairmen, uptime, detection: 4.0, repair: 3_003.0 };
        let group = format!("size: {machines}, max_unavailable: {repairmen}, health_check: {{}}");
        let hangs = format!("kind: hang, mtbf: {uptime}s");
        let scenario = bare(&group, &hangs, "{exponential: {mean: 3000s}}");
        let results = scenario.with("duration", "365d").run(30);
        let case = format!("{case}. {machines} VMs, {repairmen} at a time");
        workshop.expected(Workshop::unavailability).compare(
            &format!("{case}, share missing"),
            results.estimate(|run| 1.0 - run["serving_share"]),
        );
        workshop.expected(Workshop::wait).compare(
            &format!("{case}, wait in seconds"),
            results.estimate(|run| run["waiting_s"] / run["recoveries"]),
        );
    }
}
