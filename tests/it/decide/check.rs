use super::{ROLLOUT, answer, sandbox_with};
use crate::support::{Sandbox, assert_says, flowed};

/// `s.yaml` always misses its SLO, and `quick.yaml` never does.
fn slow_and_quick() -> Sandbox {
    let sandbox = sandbox_with(ROLLOUT);
    sandbox.write("quick.yaml", ROLLOUT.replace("max_unavailable: 1", "max_unavailable: 5"));
    sandbox.write("middling.yaml", ROLLOUT.replace("max_unavailable: 1", "max_unavailable: 3"));
    sandbox
}

#[test]
fn the_exit_status_is_the_ruling() {
    let sandbox = slow_and_quick();
    for (arguments, status, verdict) in [
        ("quick.yaml --max-miss 5%", 0, "pass"),
        ("quick.yaml --max-miss 0.01", 3, "undecided"),
        ("quick.yaml --runs 58", 3, "undecided"),
        ("quick.yaml --runs 59", 0, "pass"),
        ("s.yaml", 1, "fail"),
        ("quick.yaml --baseline s.yaml --max-miss 5%", 0, "pass"),
        ("s.yaml --baseline s.yaml", 0, "pass"),
        ("s.yaml --baseline s.yaml --max-miss 5%", 1, "fail"),
        ("middling.yaml --baseline quick.yaml --max-miss 5%", 1, "fail"),
        ("middling.yaml --baseline quick.yaml --tolerance 3m", 0, "pass"),
        ("middling.yaml --baseline quick.yaml --runs 10", 3, "undecided"),
        // That no run was worse is evidence only if there were enough, or nothing has changed.
        ("quick.yaml --baseline s.yaml --runs 1", 3, "undecided"),
        ("s.yaml --baseline s.yaml --runs 1", 0, "pass"),
        // More misses fail a change whose downtime is within the tolerance.
        ("s.yaml --baseline quick.yaml --tolerance 1h", 1, "fail"),
    ] {
        let (actual, json) = answer(&sandbox, &format!("check {arguments}"));
        assert_eq!((actual, json["verdict"].as_str()), (status, Some(verdict)), "{arguments}");
    }
}

/// Any crash misses this SLO, so the chance is 1 - exp(-1h / 10h).
#[test]
fn a_chance_right_at_the_limit_is_seldom_passed_or_failed() {
    let sandbox = sandbox_with(
        "{duration: 1h, runs: 300, group: {size: 1, max_unavailable: 1}, slo: {target: 100%},
          events: [{kind: crash, mtbf: 10h}]}",
    );
    let statuses = |limit: f64, seeds: u32| -> Vec<i32> {
        let check = |seed| format!("check s.yaml --max-miss {limit} --seed {seed}");
        (0..seeds).map(|seed| answer(&sandbox, &check(seed)).0).collect()
    };
    let at_the_limit = statuses(1.0 - (-0.1_f64).exp(), 150);
    for wrong in [0, 1] {
        let count = at_the_limit.iter().filter(|status| **status == wrong).count();
        assert!((1..=14).contains(&count), "status {wrong} came {count} times in 150");
    }
    assert_eq!((statuses(0.2, 5), statuses(0.02, 5)), (vec![0; 5], vec![1; 5]));
}

#[test]
fn too_few_runs_come_with_the_number_that_would_do() {
    let ran = slow_and_quick().run("check quick.yaml --runs 20 --no-charts");
    assert_says(&flowed(&ran.stdout), &["too few runs", "0 of 20 runs missed", "--runs 59"]);
}

#[test]
fn junit_has_a_case_for_each_question_and_names_stay_text() {
    let sandbox = slow_and_quick();
    let name = "<b>`магазин` & \"@team\"";
    let set = format!("--set 'name={name}' --no-charts --out gate");
    sandbox.run(&format!("check middling.yaml --baseline quick.yaml --max-miss 1% {set}"));

    let xml = sandbox.read("gate/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.root_element().first_element_child().unwrap();
    let counts = ["tests", "failures", "errors"].map(|count| suite.attribute(count).unwrap());
    assert_eq!(counts, ["2", "1", "1"]);
    let cases = suite.children().filter(roxmltree::Node::is_element).map(|case| {
        assert_eq!(case.attribute("classname"), Some(name));
        (case.attribute("name").unwrap(), case.first_element_child().unwrap().tag_name().name())
    });
    assert_eq!(Vec::from_iter(cases), [("Meets the SLO", "error"), ("No worse", "failure")]);

    assert_says(
        &sandbox.read("gate/check.md"),
        &[
            "### mendsim: The check fails.",
            &format!("\n\n    {name}: "),
            "\n    No worse       Fail. Against the baseline, 3m more downtime per run.",
            "| Downtime per run | 3m | 6m | +3m |",
            ":\n    mendsim check middling.yaml",
        ],
    );
}

#[test]
fn a_limit_that_is_no_chance_is_refused() {
    let sandbox = sandbox_with(ROLLOUT);
    for (limit, cause) in
        [("5", "add %"), ("1", "1% or 100%"), ("120%", "0% to 100%"), ("-1%", "0% to 100%")]
    {
        assert_says(&sandbox.refusal(&format!("check s.yaml --max-miss {limit}")), &[cause]);
    }
}

#[test]
fn a_change_that_never_shows_passes_after_59_runs() {
    let sandbox = sandbox_with(ROLLOUT);
    sandbox.write("new.yaml", ROLLOUT.replace("size: 10", "size: 10, max_creating: 5"));
    let few = sandbox.run("check new.yaml --baseline s.yaml --runs 58 --no-charts");
    assert_eq!(few.status, Some(3));
    assert_says(&flowed(&few.stdout), &["needs 59 runs"]);
    sandbox.output("check new.yaml --baseline s.yaml --runs 59 --no-charts");
}

#[test]
fn a_verdict_in_a_redrawn_copy_goes_with_the_next_results() {
    let sandbox = sandbox_with(ROLLOUT);
    sandbox.output("check s.yaml --baseline s.yaml --out gate");
    for name in ["summary.json", "junit.xml", "check.md", "differences.json"] {
        sandbox.write(&format!("copy/{name}"), sandbox.read(&format!("gate/{name}")));
    }
    sandbox.output("report copy");
    let left = || {
        ["junit.xml", "check.md", "differences.json"]
            .map(|name| sandbox.path("copy").join(name).exists())
    };
    assert_eq!(left(), [true; 3]);
    sandbox.output("run s.yaml --out copy");
    assert_eq!(left(), [false; 3]);
}

#[test]
fn a_baseline_named_like_a_flag_can_be_given_again() {
    let sandbox = sandbox_with(ROLLOUT);
    sandbox.write("-x.yaml", ROLLOUT);
    let (_, json) = answer(&sandbox, "check s.yaml --baseline=-x.yaml");
    assert_says(&json.to_string(), &["--baseline ./-x.yaml"]);
}

#[test]
fn the_printed_command_gives_the_same_answer_at_any_limit() {
    let sandbox = sandbox_with(ROLLOUT);
    for limit in ["5%", "100%"] {
        let first = answer(&sandbox, &format!("check s.yaml --max-miss {limit}"));
        let command = first.1["reproduce"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
        assert_eq!(answer(&sandbox, command), first);
    }
}
