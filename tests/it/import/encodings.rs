//! Tables and logs in other encodings than UTF-8.

use crate::support::{Sandbox, assert_says};

const SCENARIO: &str = "\
name: витрина
duration: 1h
group: {size: 3, max_unavailable: 1}
load: {file: demand.csv, vm_capacity: 100}";

fn with_table(bytes: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", SCENARIO).write("demand.csv", bytes);
    sandbox
}

#[test]
fn a_table_is_read_in_the_encoding_that_is_named_and_no_other() {
    let table = "время,запросы\n0s,50\n30m,400\n";
    let run = "run web.yaml --runs 2 --no-charts -v --out results";
    let plain = with_table(table.as_bytes());
    plain.output(run);
    let old = with_table(&encoding_rs::WINDOWS_1251.encode(table).0);
    assert_says(&old.refusal(run), &["demand.csv is not UTF-8", "--encoding"]);
    let printed = old.output(&format!("{run} --encoding CP1251"));
    assert_says(&printed, &["витрина", "mendsim trace web.yaml --encoding windows-1251"]);
    assert_eq!(old.read("results/runs.csv"), plain.read("results/runs.csv"));
    assert_says(&old.refusal(&format!("{run} --encoding klingon")), &["klingon", "windows-1251"]);
    assert_says(&old.refusal("calibrate demand.csv"), &["--encoding"]);
    assert!(!old.refusal("calibrate demand.csv --encoding cp1251").contains("--encoding"));
}

#[test]
fn a_workbook_must_be_saved_as_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("a.xlsx", b"PK\x03\x04\xff").write("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
    for arguments in ["a.xlsx", "a.xls", "a.xlsx --encoding windows-1251"] {
        let message = sandbox.refusal(&format!("calibrate {arguments}"));
        assert!(message.contains("as CSV") && !message.contains("encoding"), "{message}");
    }
}
