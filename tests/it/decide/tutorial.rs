//! Types the commands of the tutorial and the quick start into a shell, and looks for the output
//! that they show.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Sandbox, assert_says, flowed, repository};

fn blocks<'a>(page: &'a str, fence: &'a str) -> impl Iterator<Item = &'a str> {
    page.split(fence).skip(1).map(|rest| rest.split("```").next().unwrap())
}

#[test]
fn the_tutorial_works_as_written() {
    follow("docs/tutorial.md");
}

#[test]
fn the_russian_quick_start_works_as_written() {
    follow("docs/quick-start.ru.md");
}

fn follow(page: &str) {
    let page = fs::read_to_string(repository(page)).unwrap();
    let sandbox = Sandbox::new();
    for file in ["examples/terraform/main.tf", "examples/terraform/variables.tf"] {
        sandbox.write(file, fs::read(repository(file)).unwrap());
    }
    sandbox.write("shop.yaml", blocks(&page, "```yaml\n").next().unwrap_or_default());
    let binaries = Path::new(env!("CARGO_BIN_EXE_mendsim")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());

    let steps = blocks(&page, "```console").flat_map(|block| block.split("\n$ ").skip(1));
    let steps: Vec<_> = steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect();
    assert!(steps.iter().any(|(command, _)| command.starts_with("mendsim tune")));
    for (command, shown) in steps {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(sandbox.path("")).env("PATH", &path);
        let ran = shell.output().unwrap();
        assert!(ran.status.success(), "{command}: {}", String::from_utf8_lossy(&ran.stderr));
        let printed = flowed(&String::from_utf8(ran.stdout).unwrap());
        shown.split("...").for_each(|excerpt| assert_says(&printed, &[&flowed(excerpt)]));
    }
}

#[test]
fn the_jobs_to_copy_run_the_gate_of_the_tutorial() {
    let [tutorial, manual] = ["docs/tutorial.md", "docs/decide.md"]
        .map(|page| fs::read_to_string(repository(page)).unwrap());
    let jobs: Vec<_> = blocks(&manual, "```yaml\n").collect();
    assert_eq!(jobs.len(), 2);
    for job in jobs {
        let command = job.lines().find_map(|line| Some(&line[line.find("mendsim ")?..])).unwrap();
        assert_says(&tutorial, &[&format!("$ {}\n", command.strip_suffix(" $allow").unwrap())]);
    }
}
