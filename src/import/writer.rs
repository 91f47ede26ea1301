//! Writes an imported group as a commented scenario.

use super::group::Group;
use super::setting::{Content, Setting};

/// Where comments begin, unless the line is longer.
const COMMENT_COLUMN: usize = 34;

const TIMINGS: &str = "\
timings:
  # 40 public logs of Yandex Cloud VMs
  create: {lognormal: {median: 40s, sigma: 0.35}}
  start: {lognormal: {median: 20s, sigma: 0.4}}
  boot: {lognormal: {median: 45s, sigma: 0.4}}
  drain: 14s
  stop: {lognormal: {median: 15s, sigma: 0.55}}
  update: 5s
  delete: 3s
  status_poll: 5s
";

const COMMON_EVENTS: &str = "\
# Faults that are typical, not yours: replace each rate that you know.
events:
  # A crash of one VM. Basis: 234 days among 400 physical servers (InfiniteHBD); plausible 60d to 1000d.
  - {kind: crash, mtbf: 240d}
  # A hang of one VM's application, until it is restarted. Basis: a guess; plausible 1d to 180d.
  - {kind: hang, mtbf: 30d}
  # A hang of half the group, which passes by itself. Basis: a guess; plausible 3d to 300d.
  - {kind: hang, mean_interval: 30d, share: 50%, lasts: {lognormal: {median: 5m, sigma: 1}}}
";

const ZONE_OUTAGES: &str = "  \
  # The loss of a zone. Basis: the length is that of 118 compute incidents in the Cloud Uptime
  # Archive; the rate is a guess, plausible 0.2 to 3 a year.
";

const PREEMPTION: &str = "  \
  # Preemption before the 24 hours are up. Basis: 1,442 preemptible VMs at Google in 2019, since
  # no such data was found for Yandex Cloud; plausible 0 to 2 times this.
  - {kind: preempt, hazard: google-2019}
  # No room for preemptible VMs in a zone, 2% of the time. Basis: a guess, between published
  # traces of spot markets; plausible 0 to 35%.
";

const SLO: &str = "\
# What counts as up, unless you say otherwise:
# slo: {min_serving: 80%, target: 99.9%}
";

pub(super) fn scenario(group: &Group) -> String {
    let mut text = String::from("# Each of the group's values says where it came from.\n");
    text += &format!("version: 1\nname: {}\n\ngroup:\n", scalar(&group.name));
    text += &section(&group.settings, "  ", "  ");
    [text.as_str(), TIMINGS, &events(group), SLO].join("\n")
}

fn events(group: &Group) -> String {
    let in_each_zone = |kind: &str, rest: &str| -> String {
        let event =
            |zone: &String| format!("  - {{kind: {kind}, zone: {}, {rest}}}\n", scalar(zone));
        group.zones.iter().map(event).collect()
    };
    let mut text = [COMMON_EVENTS, ZONE_OUTAGES].concat();
    text += &in_each_zone(
        "zone_outage",
        "mean_interval: 365d, lasts: {lognormal: {median: 110m, sigma: 1.25}}",
    );
    if group.preemptible {
        text += PREEMPTION;
        // Gaps of this shape last 23 minutes on average, which is 2% of 19 hours.
        text += &in_each_zone(
            "no_capacity",
            "mean_interval: 19h, lasts: {lognormal: {median: 10m, sigma: 1.3}}",
        );
    }
    text
}

/// `first` begins the first line, and `indent` the others.
fn section(settings: &[Setting], first: &str, indent: &str) -> String {
    let leads = std::iter::once(first).chain(std::iter::repeat(indent));
    let (inner, item, in_item) =
        (format!("{indent}  "), format!("{indent}  - "), format!("{indent}    "));
    let write = |(Setting { key, content, note }, lead): (&Setting, &str)| {
        let heading = || commented(&format!("{lead}{key}:"), note);
        match content {
            Content::Value(value) => commented(&format!("{lead}{key}: {value}"), note),
            Content::Section(settings) => heading() + &section(settings, &inner, &inner),
            Content::Sections(items) => {
                items.iter().fold(heading(), |text, each| text + &section(each, &item, &in_item))
            }
            Content::Absent => format!("{lead}# {key}: {}\n", super::printable(note)),
        }
    };
    settings.iter().zip(leads).map(write).collect()
}

fn commented(code: &str, note: &str) -> String {
    if note.is_empty() {
        return format!("{code}\n");
    }
    let line = |(note, code)| format!("{code:COMMENT_COLUMN$} # {}\n", super::printable(note));
    note.lines().zip(std::iter::once(code).chain(std::iter::repeat(""))).map(line).collect()
}

/// A user's text as a YAML string, in quotes unless nothing could mistake it.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.contains('-')
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain { text.into() } else { serde_json::Value::from(super::printable(text)).to_string() }
}
