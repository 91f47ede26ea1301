//! No text, override or table makes the readers panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const EVERY_KEY: &str = include_str!("../../../tests/fixtures/v1/scenario.yaml");
const SHEETS: [(&str, &str); 1] = [("scenario-faults.csv", "time,vm,kind\n1h,0,hang")];

const AWKWARD: &[&str] = &[
    "",
    "0",
    "1",
    "-1",
    "-0",
    "0s",
    "1ms",
    "10000d",
    "1e308",
    "1e-320",
    ".nan",
    ".inf",
    "100%",
    "0%",
    "18446744073709551615",
    "18446744073709551616s",
    "584554051223y",
    "18446744073709551615s 999999999ns 1ns",
    "0.99999999999999999999h",
    "null",
    "all",
    "[]",
    "{}",
    "[[]]",
    "[null]",
    "[0, 0]",
    "{samples: [0s]}",
    "&a [*a]",
    "*a",
    "!!int '4'",
    "? [a]: b",
    "<<: 1",
    "0..0",
    "0..",
    "1,5",
    "\u{feff}",
    "я",
    "\0",
    "\u{1b}[2J",
    "\u{301}",
    "\t",
    "\r",
    "\n",
    "\n---\n",
    ":",
    "- ",
    "\"",
    "'",
    "#",
    ";",
    ",",
    "|",
    "2026-03-04",
    "9999-12-31 23:59:60+25:59",
    "03/04/26 9:00 PM",
    "25:61",
    "1.234,5",
    "hang",
];

fn awkward() -> impl Strategy<Value = String> {
    prop_oneof![4 => select(AWKWARD).prop_map(str::to_owned), 1 => "\\PC{0,6}", 1 => "[0-9]{1,4}(\\.[0-9])?(ms|s|h|d|%)?"]
}

fn key() -> impl Strategy<Value = String> {
    let known = (select(keys::ALL.clone()), 0..20)
        .prop_map(|(key, index)| key.replace("events.0", &format!("events.{index}")));
    prop_oneof![8 => known, 1 => "[a-z0-9.\\[\\]]{0,8}", 1 => (select(keys::ALL.clone()), awkward()).prop_map(|(a, b)| format!("{a}.{b}"))]
}

fn edited(text: &str, edits: &[(Index, usize, String)]) -> String {
    edits.iter().fold(text.to_owned(), |mut text, (at, removed, added)| {
        let start = text.floor_char_boundary(at.index(text.len() + 1));
        text.replace_range(start..text.floor_char_boundary(start + removed), added);
        text
    })
}

fn edits() -> impl Strategy<Value = Vec<(Index, usize, String)>> {
    prop::collection::vec((any::<Index>(), 0..12usize, awkward()), 1..4)
}

/// Whatever the answer, it is fit to print.
fn check<T>(answer: Result<T, ScenarioError>) {
    if let Err(error) = answer {
        let message = error.to_string();
        assert!(!message.is_empty() && message.chars().all(|c| c == '\n' || !c.is_control()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_edited_scenario(edits in edits()) {
        check(read(&edited(EVERY_KEY, &edits), &SHEETS));
    }

    #[test]
    fn scraps_of_yaml(scraps in prop::collection::vec(awkward(), 0..8)) {
        check(scraps.concat().parse::<Scenario>());
    }

    #[test]
    fn any_override_or_axis(changes in prop::collection::vec((key(), awkward()), 1..3)) {
        let scenario = read(EVERY_KEY, &SHEETS).unwrap();
        check(scenario.with(&changes).and_then(|changed| changed.sweep()));
        check(scenario.axis(&format!("{}={}", changes[0].0, changes[0].1)));
    }

    #[test]
    fn any_cells(cells in prop::collection::vec(awkward(), 8), edits in edits()) {
        let table = format!("time_s;vm;kind;demand;length\n{0};{1};hang;{2};{3}\n{4};{5};exit;{6};{7}", cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]);
        let dated = edited("time,vm,kind,demand\n04.03.2026 09:00,a,hang,1.5\n2026-03-05 10:00:00.5,b,exit,2", &edits);
        for table in [table, dated] {
            for user in ["load: {file: a, vm_capacity: 1, demand: 1}", "events: [{kind: replay, file: a}]"] {
                check(read(&format!("{SMALL}{user}"), &[("a", &table)]));
            }
        }
    }
}
