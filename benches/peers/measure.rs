//! Times whole processes, taking turns so that a busy spell of the machine slows them all.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::Deserialize;
use wait4::Wait4;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// The best time of several tries, and the most memory.
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
    pub work: Work,
}

impl Cost {
    pub fn ns_per_incident(&self) -> f64 {
        self.seconds * 1e9 / self.work.incidents
    }
}

/// As a peer prints it.
#[derive(Default, Deserialize)]
pub struct Work {
    pub incidents: f64,
    #[serde(rename = "availability")]
    pub serving_share: f64,
}

pub enum Program {
    /// With these arguments, to which the output folder and `--no-charts` are added.
    Mendsim(String),
    /// Prints its `Work` as JSON.
    Peer(Command),
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn race<const N: usize>(tries: u32, mut programs: [Program; N]) -> Outcome<[Cost; N]> {
    let mut costs =
        [(); N].map(|()| Cost { seconds: f64::MAX, megabytes: 0.0, work: Work::default() });
    for _ in 0..tries {
        for (program, best) in programs.iter_mut().zip(&mut costs) {
            let cost = program.run()?;
            *best = Cost {
                seconds: best.seconds.min(cost.seconds),
                megabytes: best.megabytes.max(cost.megabytes),
                work: cost.work,
            };
        }
    }
    Ok(costs)
}

impl Program {
    fn run(&mut self) -> Outcome<Cost> {
        match self {
            Self::Mendsim(arguments) => {
                let out = scratch("results");
                let mut command = Command::new(env!("CARGO_BIN_EXE_mendsim"));
                command.args(arguments.split(' ')).arg("--no-charts").arg("--out").arg(&out);
                let cost = time(&mut command)?;
                let work = work_in(&out.join("runs.csv"))?;
                fs::remove_dir_all(out)?;
                Ok(Cost { work, ..cost })
            }
            Self::Peer(command) => {
                let cost = time(command)?;
                Ok(Cost { work: serde_json::from_slice(&fs::read(scratch("stdout"))?)?, ..cost })
            }
        }
    }
}

fn time(command: &mut Command) -> Outcome<Cost> {
    command.stdin(Stdio::null());
    command.stdout(File::create(scratch("stdout"))?).stderr(File::create(scratch("stderr"))?);
    let began = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let seconds = began.elapsed().as_secs_f64();
    if !ended.status.success() {
        return Err(format!("{command:?}: {}", fs::read_to_string(scratch("stderr"))?).into());
    }
    Ok(Cost { seconds, megabytes: ended.rusage.maxrss as f64 / 1e6, work: Work::default() })
}

/// Every incident of these scenarios is one restart.
fn work_in(runs_csv: &Path) -> Outcome<Work> {
    #[derive(Deserialize)]
    struct Row {
        restarts: f64,
        serving_share: f64,
    }
    let (mut runs, mut incidents, mut shares) = (0.0, 0.0, 0.0);
    for row in csv::Reader::from_path(runs_csv)?.deserialize() {
        let Row { restarts, serving_share } = row?;
        (runs, incidents, shares) = (runs + 1.0, incidents + restarts, shares + serving_share);
    }
    Ok(Work { incidents, serving_share: shares / runs })
}
