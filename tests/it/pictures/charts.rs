use std::fs;

use crate::support::{Sandbox, assert_says, flowed};

const BURSTS: &str = "\
name: \"магазин <b> & \\uffff\"
duration: 7d
runs: 100
group: {size: 6, zones: [a, '<i>'], max_unavailable: 1, health_check: {}}
events: [{kind: hang, mean_interval: 2d, share: 60%}]
";

fn ran(scenario: &str, command: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", scenario).output(&format!("{command} s.yaml --out out"));
    sandbox
}

/// The words of a chart, which must be well-formed XML.
fn words(sandbox: &Sandbox, chart: &str) -> String {
    let svg = sandbox.read(&format!("out/{chart}.svg"));
    assert!(!svg.contains("NaN"));
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim()).collect::<Vec<_>>().join(" ")
}

fn files(sandbox: &Sandbox, extension: &str) -> Vec<String> {
    let names = fs::read_dir(sandbox.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
    let stem = |name: std::ffi::OsString| Some(name.to_str()?.strip_suffix(extension)?.to_owned());
    let mut stems: Vec<_> = names.filter_map(stem).collect();
    stems.sort();
    stems
}

#[test]
fn a_run_has_five_charts_in_which_names_stay_text() {
    let sandbox = ran(BURSTS, "run");
    let charts = files(&sandbox, ".svg");
    assert_eq!(charts, ["causes", "downtime", "incident", "lost-traffic", "serving"]);
    for chart in charts {
        assert_says(&words(&sandbox, &chart), &["магазин <b> &"]);
    }
    assert_says(&words(&sandbox, "downtime"), &["99.9% allows 10m 5s", "median", "worst (run"]);
    assert_says(
        &words(&sandbox, "causes"),
        &["hangs of several VMs", "100%", "waiting for max_unavailable"],
    );
    let legend = ["<i>", "VM 5", "STOPPING_INSTANCE", "RUNNING, but not serving", "held back"];
    assert_says(&words(&sandbox, "incident"), &legend);
    assert!(!sandbox.read("out/report.html").contains("<b>"));
}

/// How many rows of a PNG have a pixel of this colour.
fn rows_with(colour: [u8; 3], sandbox: &Sandbox, chart: &str) -> usize {
    let file = fs::read(sandbox.path(format!("out/{chart}.png"))).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let rows = reader.next_frame(&mut pixels).map(|frame| pixels.chunks(frame.line_size)).unwrap();
    rows.filter(|row| row.chunks(3).any(|pixel| pixel == colour)).count()
}

#[test]
fn no_downtime_is_shown_as_a_bound_and_never_as_certainty() {
    let quiet = "runs: 300\ngroup: {size: 3, max_unavailable: 1}";
    let sandbox = ran(quiet, "run");
    assert_says(&words(&sandbox, "downtime"), &["No downtime in any run", "at most 0.99%"]);
    assert_eq!(files(&sandbox, ".svg"), ["causes", "downtime", "lost-traffic", "serving"]);

    let sandbox = ran(quiet, "sweep --vary max_unavailable=1,2 --vary max_expansion=0,1");
    for chart in ["availability-max_unavailable", "heat-map-max_unavailable-max_expansion"] {
        let words = words(&sandbox, chart);
        assert_says(&words, &["none seen", "at most 0.99%"]);
        assert!(!words.contains("100%"), "{words}");
    }
}

#[test]
fn too_few_runs_get_no_interval() {
    let chart = |runs| {
        let sandbox = ran(BURSTS, &format!("sweep --runs {runs} --vary max_unavailable=1,2"));
        words(&sandbox, "availability-max_unavailable")
    };
    assert_says(&chart(29), &["too few runs affected for an interval"]);
    assert!(!chart(100).contains("too few runs"));
}

#[test]
fn a_sweep_has_a_chart_for_each_key_and_one_heat_map() {
    let keys = "--vary max_unavailable=0..2 --vary max_expansion=0,1 --vary events.0.share=30%,60%";
    let sandbox = ran(BURSTS, &format!("sweep {keys}"));
    assert_eq!(
        files(&sandbox, ".svg")[..6],
        [
            "availability-events_0_share",
            "availability-max_expansion",
            "availability-max_unavailable",
            "causes",
            "heat-map-max_unavailable-events_0_share",
            "incident",
        ]
    );
    let held = "as in the current setting: max_expansion=0 events.0.share=60%.";
    let slice = words(&sandbox, "availability-max_unavailable");
    assert_says(&slice, &["0 not valid", "1 (current)", "the SLO, 99.9%", held]);
}

#[test]
fn a_long_sweep_is_sampled_but_keeps_its_best_value() {
    let scenario = "runs: 40\nduration: 2h\ngroup: {size: 3, max_unavailable: 1}\n\
        events: [{kind: hang, at: 1h, vms: all, lasts: 99s}]";
    let mut lengths: Vec<_> = (100..160).map(|seconds| format!("{seconds}s")).collect();
    lengths[7] = "5s".to_owned();
    let sandbox = ran(scenario, &format!("sweep --vary events.0.lasts={}", lengths.join(",")));
    assert_says(&words(&sandbox, "availability-events_0_lasts"), &["5s down", "31 of the 60"]);
}

#[test]
fn the_incident_names_what_happened_to_a_zone() {
    let scenario = "runs: 1\ngroup: {size: 4, zones: [a, б], max_unavailable: 1}\n\
        events: [{kind: zone_outage, at: 1h, zone: б, lasts: 2h}]";
    assert_says(
        &words(&ran(scenario, "run"), "incident"),
        &["At 0s in б, the zone is out for 2h."],
    );
}

#[test]
fn lost_traffic_is_drawn_under_the_demand() {
    let overloaded = "runs: 1\ngroup: {size: 4, max_unavailable: 1}\n\
        load: {demand: 200, vm_capacity: 100, overload_latency: 5s}\n\
        events: [{kind: spike, at: 1d, factor: 4, lasts: 1s}]";
    let words = words(&ran(overloaded, "run"), "lost-traffic");
    assert_says(&words, &["capacity at the target size: 400", "lost: 50% at the peak"]);
    // 400 requests, of 200 a second for 30 days.
    assert_says(&words, &["In all, 0.000077% of requests were lost"]);
}

#[test]
fn a_sweep_under_load_compares_lost_traffic() {
    let scenario = "runs: 1\ngroup: {size: 4, max_unavailable: 1}\n\
        load: {demand: 500, vm_capacity: 100, overload_latency: 5s}\n\
        slo: {max_lost_traffic: 1%}";
    let words = words(&ran(scenario, "sweep --vary size=4,10"), "lost-traffic-size");
    assert_says(&words, &["4 (current) 20% lost", "10 none seen", "the SLO, 1%"]);
}

#[test]
fn a_dip_of_a_second_in_a_month_shows_in_png() {
    let scenario = "runs: 1\ngroup: {size: 4, max_unavailable: 1}\n\
        events: [{kind: hang, at: 9d, vms: all, lasts: 1s}]";
    let rows = rows_with([0, 114, 178], &ran(scenario, "run --png"), "serving");
    assert!(rows > 400, "the line is in {rows} rows of a plot 480 high");
}

#[test]
fn an_incident_opens_with_what_began_it_days_before() {
    let scenario = "
        {duration: 7d, runs: 1, group: {size: 3, max_unavailable: 1}, slo: {min_serving: 2},
         events: [{kind: hang, at: 1d, vms: [0], name: deadlock}, {kind: crash, at: 5d, vms: [1]}]}";
    let sandbox = ran(scenario, "run");
    let trace = flowed(&sandbox.output("trace s.yaml --incident"));
    for text in [words(&sandbox, "incident"), trace] {
        let opening = text.split("RUNNING_ACTUAL").find(|part| part.contains("deadlock")).unwrap();
        assert_says(opening, &["deadlock, since 1d 00:00:00 (4d earlier)", "because of crashes"]);
    }
    let page = sandbox.read("out/report.html");
    let first_step = page.split_once("incident in").unwrap().1.split("</tr>").nth(1).unwrap();
    assert_says(first_step, &["1d 00:00:00", "deadlock"]);
}
