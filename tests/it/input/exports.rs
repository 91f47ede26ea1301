//! Demand as monitoring systems export it, each against a plain table that means the same.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::tables::{with_tables, world};
use crate::support::{Sandbox, assert_says};

/// `file` may be followed by flags. The plain table has a row for each hour. Returns the warnings.
#[track_caller]
fn assert_demand(sandbox: &Sandbox, file: &str, levels: &[u32]) -> String {
    let rows = (0..).zip(levels).map(|(hour, level): (u32, _)| format!("{hour}h,{level}\n"));
    sandbox.write("plain.csv", format!("time,demand\n{}", rows.collect::<String>()));
    let (hash, ran) = world(sandbox, &format!("s.yaml --set load.file={file}"));
    assert_eq!(hash, world(sandbox, "s.yaml --set load.file=plain.csv").0, "{file}");
    ran.stderr
}

#[track_caller]
fn refusal(sandbox: &Sandbox, file: &str) -> String {
    sandbox.refusal(&format!("run s.yaml --set load.file={file}"))
}

/// Each series has its VM's name, its first hour and its values.
fn prometheus(all: &[(&str, usize, &[&str])]) -> String {
    let series = |(vm, first, values): &(&str, usize, &[&str])| {
        let point = |(hour, value)| json!([1_777_881_600 + 3_600 * hour, value]);
        let values: Vec<Value> = (*first..).zip(*values).map(point).collect();
        json!({"metric": {"job": "web", "instance": vm}, "values": values})
    };
    let result: Vec<_> = all.iter().map(series).collect();
    json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string()
}

#[test]
fn an_export_of_one_series_is_read_as_it_comes() {
    let sandbox = with_tables("exports");
    let as_text = r#"{"metrics": [{"timeseries": {"doubleValues": [],
        "timestamps": ["1777881600000", "1777885200000", "1777888800000"],
        "int64Values": {"values": ["310", "1450", "720"]}}}]}"#;
    sandbox.write("text.json", format!("\u{feff}{as_text}"));
    sandbox.write(
        "minutes.csv",
        "sep=,\nTime,edge\n0h,18.6 K req/m\n1h,87K req/m\n2h,0.0432 Mil req/m",
    );
    for file in [
        "prometheus.json",
        "yandex-monitoring.json",
        "grafana-units.csv",
        "text.json",
        "minutes.csv",
    ] {
        let warnings = assert_demand(&sandbox, file, &[310, 1450, 720]);
        assert!(!warnings.contains("load.file"), "{warnings}");
    }
}

#[test]
fn several_series_are_listed_picked_or_added() {
    let sandbox = with_tables("exports");
    let formatted = "Time,zone-a,zone-b\n0h,150 req/s,160 req/s\n1h,700 req/s,0.75K req/s";
    sandbox.write("formatted.csv", formatted);
    let both = [("zone-a", 0, &["150", "700"][..]), ("zone-b", 0, &["160", "750"])];
    sandbox.write("two.json", prometheus(&both));
    for (file, hours) in [
        ("series-as-columns.csv", 3),
        ("series-as-rows.csv", 2),
        ("formatted.csv", 2),
        ("two.json", 2),
    ] {
        assert_says(&refusal(&sandbox, file), &["2 series", "load.series", "zone-a", "zone-b"]);
        let with = |series| format!("{file} --set load.series={series}");
        assert_demand(&sandbox, &with("sum"), &[310, 1450, 720][..hours]);
        assert_demand(&sandbox, &with("zone-b"), &[160, 750, 370][..hours]);
        assert_says(&refusal(&sandbox, &with("zone")), &["no series `zone`", "zone-a"]);
    }
}

#[test]
fn a_column_named_as_the_demand_is_read_unless_another_is_asked_for() {
    let sandbox = with_tables("exports");
    sandbox.write("t.csv", "time,demand,zone-d\n0h,10,1\n1h,20,2");
    assert_says(&assert_demand(&sandbox, "t.csv", &[10, 20]), &["`zone-d` is not read"]);
    assert_demand(&sandbox, "t.csv --set load.series=zone-d", &[1, 2]);
}

#[test]
fn a_vm_that_has_gone_is_not_added_to_its_replacement() {
    let sandbox = with_tables("exports");
    let vms = [
        ("web-1", 0, &["100", "110"][..]),
        ("web-12", 0, &["200", "210", "NaN", "230", "240"]),
        ("web-3", 2, &["120", "130", "140"]),
    ];
    sandbox.write("vms.json", prometheus(&vms));
    let warnings =
        assert_demand(&sandbox, "vms.json --set load.series=sum", &[300, 320, 120, 360, 380]);
    assert_says(&warnings, &["3 of its series"]);
    assert_demand(&sandbox, "vms.json --set load.series=web-1", &[100, 110]);
}

#[test]
fn a_counter_is_not_taken_for_demand() {
    let sandbox = with_tables("exports");
    let write = |levels: &[u32]| {
        let values: Vec<_> = levels.iter().map(u32::to_string).collect();
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        sandbox.write("total.json", prometheus(&[("web", 0, &values)]));
    };
    let rising: Vec<u32> = (1..=30).collect();
    write(&rising);
    assert_says(&refusal(&sandbox, "total.json"), &["counter", "rate("]);
    assert_says(&refusal(&sandbox, "total.json --set load.demand=100"), &["counter"]);
    world(&sandbox, "s.yaml --set load.file=total.json --set load.per=1s");

    let in_two_steps: Vec<u32> = (0..30).map(|hour| 100 + hour / 10).collect();
    for (levels, is_suspect) in
        [(&rising[..10], false), (&in_two_steps[..], false), (&rising.repeat(2)[..], true)]
    {
        write(levels);
        assert_eq!(assert_demand(&sandbox, "total.json", levels).contains("counter"), is_suspect);
    }
}

#[test]
fn what_cannot_be_read_names_its_remedy() {
    let sandbox = with_tables("exports");
    let moment = r#"{"data": {"result": [{"metric": {}, "value": [1777881600, "310"]}]}}"#;
    for (text, flags, remedy) in [
        (moment, "", "query_range"),
        (r#"{"status": "error", "error": "query timed out"}"#, "", "query timed out"),
        (&prometheus(&[]), "", "no data"),
        (&prometheus(&[("web", 0, &["+Inf"])]), "", "`+Inf`"),
        (r#"{"data": {"result": [{"values": [[17778"#, "", "not whole JSON"),
        (r#"{"password": "hunter2"}"#, "", "CSV"),
        ("Time,cpu\n0h,45%\n1h,50%", "", "Formatted data"),
        ("Time,web\n0h,4 req/s\n1h,5 req/m", "", "another unit"),
        ("Time,a,b\n0h,4 req/s,5 req/m", " --set load.series=sum", "units differ"),
        ("Time,a,b,c\n0h,#REF!,5,5\n1h,4,5,5", " --set load.series=sum", "`#REF!`"),
        ("time,zone,demand\n0h,a,1\n0h,b,2", "", "name it `series`"),
    ] {
        sandbox.write("export", text);
        let message = refusal(&sandbox, &format!("export{flags}"));
        assert!(message.contains(remedy) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_mistyped_date_is_refused_by_its_row() {
    let sandbox = with_tables("exports");
    assert_says(
        &refusal(&sandbox, "typo.csv"),
        &["typo.csv:4: time `2025-03-14 11:00`", "90 days"],
    );
    sandbox.write("late.csv", sandbox.read("typo.csv").replace("2025", "2027"));
    assert_says(&refusal(&sandbox, "late.csv"), &["late.csv:4: time `2027-03-14 11:00`"]);
    sandbox.write("late.json", sandbox.read("gap.json").replace("1773479100", "1873479100"));
    assert_says(&refusal(&sandbox, "late.json"), &["point 2", "90 days"]);
    world(
        sandbox.write("plan.csv", "time,demand\n0d,5\n100d,9"),
        "s.yaml --set load.file=plan.csv",
    );
}

#[test]
fn a_long_gap_in_a_recording_gets_the_median() {
    let sandbox = with_tables("exports");
    let read = |file: &str| world(&sandbox, &format!("s.yaml --set load.file={file}"));
    let rows = "time,demand\n0m,100\n5m,9000\n180m,100\n185m,100\n190m,100\n";
    sandbox.write("held.csv", rows).write("filled.csv", format!("{rows}10m,100"));
    let (hash, ran) = read("gap.json");
    assert_says(&ran.stderr, &["median", "2h 55m"]);
    assert!(hash == read("filled.csv").0 && hash != read("held.csv").0);

    let rows = ["09:00,1", "09:05,9", "09:07,2", "09:20,3", "23:00,4"];
    sandbox.write("uneven.csv", rows.map(|row| format!("2026-03-14 {row}\n")).concat());
    assert!(!read("uneven.csv").1.stderr.contains("median"));
}

#[test]
fn a_multiplier_in_a_header_is_applied() {
    let sandbox = with_tables("exports");
    assert_says(&assert_demand(&sandbox, "thousands-ru.csv", &[1500, 2500]), &["by 1000"]);
    for (header, level) in [
        ("krps", 1_000),
        ("Load (k req/s)", 1_000),
        ("demand (thousands)", 1_000),
        ("Нагрузка (млн)", 1_000_000),
        ("zone-k", 1),
    ] {
        sandbox.write("t.csv", format!("time,{header}\n0h,1\n1h,2"));
        assert_demand(&sandbox, "t.csv", &[level, 2 * level]);
    }
    sandbox.write("t.csv", "Нагрузка, тыс. запросов/с;Время\n1,5;0h\n2,5;1h");
    assert_demand(&sandbox, "t.csv", &[1500, 2500]);
    assert_demand(&sandbox, "thousands-ru.csv --set load.per=1ms", &[1500, 2500]);
}

#[test]
fn a_total_is_not_added_to_its_parts() {
    let sandbox = with_tables("exports");
    let warnings = assert_demand(&sandbox, "total.csv --set load.series=sum", &[200, 200]);
    assert_says(&warnings, &["`Total` is the sum"]);
    for (table, sums) in [
        ("time,web,a,b\n0h,30,10,20\n1h,70,30,40", [30, 70]),
        ("time,a,Итого\n0h,10,10\n1h,30,30", [10, 30]),
        ("time,a,b,Total\n0h,,20,30\n1h,30,40,70", [20, 70]),
        ("time,a,b,idle\n0h,10,10,0\n1h,30,30,0", [20, 60]),
        ("time,a,b,d\n0h,201,100,100\n1h,399,200,200", [401, 799]),
    ] {
        assert_demand(sandbox.write("t.csv", table), "t.csv --set load.series=sum", &sums);
    }
}

#[test]
fn a_run_starts_at_any_week_of_a_long_file_or_any_day_of_a_short_one() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", "duration: 1d\ngroup: {size: 1, max_unavailable: 1}\nload: {vm_capacity: 1000, file: t.csv, per: 1s}");
    for (days, firsts) in [(17, vec![1, 8, 15]), (3, vec![1, 2, 3]), (1, vec![1])] {
        let rows = (0..days).map(|day| format!("{day}d,{}\n", day + 1));
        sandbox.write("t.csv", format!("time,demand\n{}", String::from_iter(rows)));
        sandbox.output("run s.yaml --runs 40 --no-charts --out out");
        let runs = csv::Reader::from_path(sandbox.path("out/runs.csv")).unwrap().into_deserialize();
        let level = |row: BTreeMap<String, String>| {
            (row["offered_requests"].parse::<f64>().unwrap() / 86_400.0).round() as u32
        };
        let levels = BTreeSet::from_iter(runs.map(Result::unwrap).map(level));
        assert_eq!(Vec::from_iter(levels), firsts);
    }
}

#[test]
fn the_busy_end_of_a_quarter_counts() {
    // Two thirds of it ask for 900 requests a second, and the group can answer 600.
    let summary = with_tables("quarter")
        .output("run quarter.yaml --set health_check=null --no-charts --format json");
    let summary: Value = summary.parse().unwrap();
    assert!(summary["missed_slo"]["share"].as_f64().unwrap() > 0.5, "{summary}");
}
