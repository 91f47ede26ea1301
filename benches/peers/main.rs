//! mendsim beside SimPy and desque, and beside itself at other sizes: `cargo bench --bench peers`.
//! Prints the tables of docs/performance.md. Needs `python3`, and installs SimPy under `target/`.

mod desque_model;
mod measure;

use std::env;
use std::process::Command;

use measure::{Cost, Outcome, Program, race, scratch};

const REFERENCE: &str = "benches/peers/reference.yaml";

fn main() -> Outcome<()> {
    if env::args().any(|argument| argument == "desque") {
        let (incidents, share) = desque_model::simulate(3_000)?;
        println!(r#"{{"incidents": {incidents}, "availability": {share}}}"#);
        return Ok(());
    }
    against_peers()?;
    at_larger_sizes()?;
    in_a_burst()?;
    on_two_threads()?;
    in_a_big_sweep()
}

fn reference(arguments: &str) -> Program {
    Program::Mendsim(format!("run {REFERENCE} {arguments}"))
}

fn simpy() -> Outcome<Program> {
    let venv = scratch("simpy");
    let succeed = |command: &mut Command| -> Outcome<()> {
        if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
    };
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    let install = "install --quiet --disable-pip-version-check -r benches/peers/requirements.txt";
    succeed(Command::new(venv.join("bin/pip")).args(install.split(' ')))?;
    let mut command = Command::new(venv.join("bin/python"));
    command.args(["benches/peers/simpy_model.py", "--mode", "skip", "--runs", "200"]);
    Ok(Program::Peer(command))
}

fn heading(columns: &[&str]) {
    println!("\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn against_peers() -> Outcome<()> {
    let mut desque = Command::new(env::current_exe()?);
    desque.arg("desque");
    let costs = race(10, [simpy()?, Program::Peer(desque), reference("--threads 1 --runs 3000")])?;
    heading(&["Engine", "ns an incident", "Against SimPy", "`serving_share`"]);
    for (name, cost) in ["SimPy", "desque", "mendsim"].into_iter().zip(&costs) {
        let (ns, share) = (cost.ns_per_incident(), cost.work.serving_share);
        println!("| {name} | {ns:.0} | {:.1} | {share:.7} |", costs[0].ns_per_incident() / ns);
    }
    Ok(())
}

fn at_larger_sizes() -> Outcome<()> {
    let cases = [
        ("100 VMs, 30 days, 1,000 runs", ""),
        ("1,000 VMs", " --set size=1000 --set max_unavailable=30"),
        ("10,000 VMs, 100 runs", " --set size=10000 --set max_unavailable=100 --runs 100"),
        ("300 days", " --set duration=300d"),
        ("3,000 days, 100 runs", " --set duration=3000d --runs 100"),
        ("10,000 runs", " --runs 10000"),
    ];
    let costs = race(3, cases.map(|(_, change)| reference(&format!("--threads 1{change}"))))?;
    heading(&["Scenario", "Time an incident, against the first", "Peak memory, MB"]);
    for ((name, _), cost) in cases.iter().zip(&costs) {
        let ratio = cost.ns_per_incident() / costs[0].ns_per_incident();
        println!("| {name} | {ratio:.2} | {:.0} |", cost.megabytes);
    }
    Ok(())
}

fn in_a_burst() -> Outcome<()> {
    let sizes = [100_u32, 1_000, 10_000];
    let burst = |size| {
        let runs = 1_000_000 / size;
        Program::Mendsim(format!(
            "run benches/peers/burst.yaml --threads 1 --set size={size} --runs {runs}"
        ))
    };
    let costs = race(5, sizes.map(burst))?;
    heading(&["VMs hit at once", "Time a VM, against the first", "n log n would allow"]);
    for (size, cost) in sizes.into_iter().zip(&costs) {
        let ratio = cost.ns_per_incident() / costs[0].ns_per_incident();
        println!("| {size} | {ratio:.2} | {:.2} |", f64::from(size).log(sizes[0].into()));
    }
    Ok(())
}

fn on_two_threads() -> Outcome<()> {
    let [one, two] = race(10, [reference("--threads 1"), reference("--threads 2")])?;
    println!("\nTwo threads against one: {:.2}", one.seconds / two.seconds);
    Ok(())
}

fn in_a_big_sweep() -> Outcome<()> {
    let sweep = |runs: u32| {
        let grid = "--vary max_unavailable=1..4 --vary max_expansion=0..4";
        Program::Mendsim(format!("sweep {REFERENCE} {grid} --set size=10 --runs {}", runs / 20))
    };
    let totals = [100_000, 1_000_000];
    let costs = race(1, totals.map(sweep))?;
    heading(&["Runs in a sweep of 20 settings, 10 VMs", "Seconds", "Peak memory, MB"]);
    for (runs, Cost { seconds, megabytes, .. }) in totals.into_iter().zip(costs) {
        println!("| {runs} | {seconds:.1} | {megabytes:.0} |");
    }
    Ok(())
}
