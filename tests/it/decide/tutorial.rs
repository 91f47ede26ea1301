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
    let (page, sandbox) = (fs::read_to_string(repository("docs/tutorial.md")).unwrap(), clone());
    for (name, text) in ["shop.yaml", "api.yaml"].into_iter().zip(blocks(&page, "```yaml\n")) {
        sandbox.write(name, text);
    }
    let steps = blocks(&page, "```console").flat_map(|block| block.split("\n$ ").skip(1));
    let steps: Vec<_> = steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect();
    assert!(steps.iter().any(|(command, _)| command.starts_with("mendsim tune")));
    for (command, shown) in steps {
        let printed = typed(&sandbox, command);
        shown.split("...").for_each(|excerpt| assert_says(&printed, &[&flowed(excerpt)]));
    }
}

#[test]
fn the_readme_and_the_russian_quick_start_have_the_same_commands_and_they_work() {
    let [english, russian] = ["README.md", "docs/quick-start.ru.md"].map(|page| {
        let page = fs::read_to_string(repository(page)).unwrap().replace("\\\n", "");
        let lines = blocks(&page, "```sh\n").flat_map(str::lines);
        Vec::from_iter(lines.map(|line| flowed(line.split('#').next().unwrap())))
    });
    assert_eq!(english, russian);
    let sandbox = clone();
    for command in english.iter().filter(|it| !it.starts_with("cargo") && !it.starts_with("pip")) {
        let fewer = match command.split(' ').nth(1) {
            Some("sweep") => " --runs 5",
            Some("tune") => " --runs 200",
            _ => "",
        };
        typed(&sandbox, &format!("{command}{fewer}"));
    }
    assert_says(&sandbox.read("outputs/web/report.html"), &["Downtime against rollout time"]);
}

/// With the files that the pages use.
fn clone() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["examples/terraform/main.tf", "examples/terraform/variables.tf"] {
        sandbox.write(file, fs::read(repository(file)).unwrap());
    }
    sandbox
}

/// What a command prints. It must succeed.
fn typed(sandbox: &Sandbox, command: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_mendsim")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let ran = shell
        .args(["-c", command])
        .current_dir(sandbox.path(""))
        .env("PATH", path)
        .output()
        .unwrap();
    assert!(ran.status.success(), "{command}: {}", String::from_utf8_lossy(&ran.stderr));
    flowed(&String::from_utf8(ran.stdout).unwrap())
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
