//! `sweep --shard` and `merge`.

use std::fs;

use super::{assert_same_results, with_web};
use crate::support::{Sandbox, assert_says};

/// Makes the folders `0`, `1` and so on, and returns their names, the last first.
fn cut_into(sandbox: &Sandbox, count: u32, sweep: &str) -> String {
    for index in 0..count {
        sandbox.output(&format!("{sweep} --shard {index}/{count} --out {index}"));
    }
    (0..count).rev().map(|index| index.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn merged_shards_are_the_plain_sweep_even_with_the_scenario_gone() {
    for (count, sweep) in [
        (1, "sweep web.yaml"),
        (7, "sweep web.yaml"),
        (4, "sweep web.yaml --vary max_unavailable=2,3 --vary max_expansion=0,1"),
        (5, "sweep web.yaml --runs 1"),
    ] {
        let sandbox = with_web();
        let printed = sandbox.output(&format!("{sweep} --out plain"));
        let shards = cut_into(&sandbox, count, sweep);
        fs::remove_file(sandbox.path("web.yaml")).unwrap();
        assert_eq!(sandbox.output(&format!("merge {shards} --out merged")), printed);
        assert_same_results(&sandbox, "merged", "plain");
    }
}

#[test]
fn findings_survive_the_way_through_a_shard() {
    let sandbox = with_web();
    let shards = cut_into(&sandbox, 2, "sweep web.yaml");
    sandbox.output(&format!("merge {shards} --out merged --no-charts"));
    assert_says(&sandbox.read("merged/runs.csv"), &["stuck_in_checking_health"]);
    assert_says(&sandbox.read("merged/summary.json"), &["stuck_in_checking_health"]);
}

#[test]
fn a_wrong_set_of_shards_is_refused_by_name() {
    let sandbox = with_web();
    cut_into(&sandbox, 3, "sweep web.yaml");
    sandbox.output("sweep web.yaml --shard 1/3 --out again");
    sandbox.output("sweep web.yaml --shard 1/3 --out seed --seed 2");
    sandbox.output("sweep web.yaml --shard 0/3 --out boot --set timings.boot=1m");
    sandbox.output("sweep web.yaml --shard 1/2 --out half");
    sandbox.output("sweep web.yaml --out plain --no-charts");
    for (shards, cause) in [
        ("0 2", "shard 1/3 is missing"),
        ("1", "shards 0/3, 2/3 are missing"),
        ("0 1 again 2", "shard 1/3 is repeated: in 1 and in again"),
        ("0 seed 2", "shard 1/3 in seed does not belong"),
        ("boot 1 2", "shard 0/3 in boot does not belong"),
        ("0 half 2", "shard 1/2 in half does not belong"),
        ("0 1 2 plain", "plain is not a finished shard"),
        ("0 1 2 nowhere", "cannot read nowhere"),
    ] {
        assert_says(&sandbox.refusal(&format!("merge {shards} --out merged")), &[cause]);
    }
    assert_says(&sandbox.refusal("merge 0 1 2 --out ./1"), &["would overwrite shard 1/3"]);
    assert!(!sandbox.path("merged").exists());
}

#[test]
fn a_damaged_shard_is_refused_by_name() {
    let sandbox = with_web();
    let shards = cut_into(&sandbox, 2, "sweep web.yaml");
    type Damage = fn(&str) -> String;
    let damages: [(&str, Damage, &str); 6] = [
        ("1/runs.csv", |text| text[..text.len() - 1].to_owned(), "truncated"),
        ("1/runs.csv", |text| text.split_inclusive('\n').take(20).collect(), "truncated"),
        ("1/runs.csv", |text| text.replacen("0.9", "0.8", 1), "damaged"),
        ("1/shard.json", |text| text.chars().take(500).collect(), "truncated"),
        ("1/shard.json", |text| text.replace(r#""runs":60"#, r#""runs":0"#), "damaged"),
        ("1/shard.json", |text| text.replacen(":1,", ":99,", 1), "in format 99"),
    ];
    for (file, damage, cause) in damages {
        let sound = sandbox.read(file);
        sandbox.write(file, damage(&sound));
        assert_says(&sandbox.refusal(&format!("merge {shards} --out merged")), &[file, cause]);
        sandbox.write(file, sound);
    }
    assert!(!sandbox.path("merged").exists());
}

#[test]
fn shards_count_from_zero_and_have_folders_of_their_own() {
    let sandbox = with_web();
    assert_says(&sandbox.refusal("sweep web.yaml --shard 4/4"), &["the last is 3/4"]);
    for shard in ["-1/4", "1/0", "1", "a/b"] {
        assert_says(
            &sandbox.refusal(&format!("sweep web.yaml --shard {shard}")),
            &["expected I/N"],
        );
    }
    sandbox.output("sweep web.yaml --shard 0/2");
    sandbox.output("sweep web.yaml --shard 1/2");
    sandbox.output("merge outputs/web/shard-0-of-2 outputs/web/shard-1-of-2 --out outputs/web");
    assert_says(&sandbox.refusal("report outputs/web/shard-0-of-2"), &["`mendsim merge`"]);
}

#[test]
fn an_edited_shard_is_refused() {
    let sandbox = with_web();
    let merge =
        format!("merge {} --out merged --no-charts", cut_into(&sandbox, 2, "sweep web.yaml"));
    let sound = sandbox.read("0/shard.json");
    for (from, to) in [(":0.999,", ":0.9,"), ("витрина", "other"), (r#""run":"#, r#""run":1"#)]
    {
        sandbox.write("0/shard.json", sound.replace(from, to));
        assert_says(&sandbox.refusal(&merge), &["0/shard.json", "has changed"]);
    }
    // A driver lays the file out anew, with the plan of its own dry run.
    let mut file: serde_json::Value = sound.parse().unwrap();
    let dry_run = sandbox.output("sweep ./web.yaml --dry-run --format json");
    file["plan"] = dry_run.parse::<serde_json::Value>().unwrap()["plan"].take();
    sandbox.write("0/shard.json", format!("{file:#}")).output(&merge);
}

#[test]
fn an_edited_shard_of_version_1_is_noticed_by_the_others_or_by_its_rows() {
    let sandbox = Sandbox::new();
    let fixture = |name: &str| {
        fs::read_to_string(crate::support::repository(&format!(
            "tests/fixtures/v1/sweep-shard-{name}"
        )))
        .unwrap()
    };
    for name in ["0/runs.csv", "1/runs.csv", "0/shard.json"] {
        sandbox.write(name, fixture(name));
    }
    for name in ["1/shard.json", "0/shard.json"] {
        sandbox.write(name, fixture(name).replace(":0.999,", ":0.5,"));
        assert_says(&sandbox.refusal("merge 0 1 --out merged"), &["does not agree with"]);
    }
}
