//! Writes an imported group as a commented scenario.

use super::group::Group;
use super::setting::{Content, Setting};
use crate::model::time::exact;
use crate::scenario::DEFAULT_TIMINGS;

/// Where comments begin, unless the line is longer.
const COMMENT_COLUMN: usize = 34;

const COMMON_EVENTS: &str = "\
# Typical faults. Replace each rate that you know.
events:
  # One VM crashes.
  # Basis: 234 days among 400 physical servers (InfiniteHBD). Plausible: 60d to 1000d.
  - {kind: crash, mtbf: 240d}
  # One VM's application hangs until it is restarted.
  # Basis: a guess. Plausible: 1d to 180d.
  - {kind: hang, mtbf: 30d}
  # Half the group hangs, and recovers by itself.
  # Basis: a guess. Plausible: 3d to 300d.
  - {kind: hang, mean_interval: 30d, share: 50%, lasts: {lognormal: {median: 5m, sigma: 1}}}
  # A zone is lost.
  # Basis: the length is that of 118 compute incidents in the Cloud Uptime Archive; the rate is
  # a guess. Plausible: 0.2 to 3 a year.
";

const PREEMPTION: &str = "  \
  # A VM is preempted before its 24 hours are up.
  # Basis: 1,442 preemptible VMs at Google in 2019, for want of such data on Yandex Cloud.
  # Plausible: 0 to 2 times this.
  - {kind: preempt, hazard: google-2019}
  # A zone has no room for preemptible VMs, 2% of the time.
  # Basis: a guess, between published traces of spot markets. Plausible: 0 to 35%.
";

const SLO: &str = "\
# What counts as up, unless you say otherwise:
# slo: {min_serving: 80%, target: 99.9%}
";

pub(super) fn scenario(group: &Group, source: &str) -> String {
    let source = super::printable(source);
    let mut text = format!("# Imported from {source}. Each value says where it came from.\n");
    text += &format!("version: 1\nname: {}\n\ngroup:\n", scalar(&group.name));
    text += &section(&group.settings, "  ", "  ");
    [text.as_str(), &timings(), &events(group), SLO].join("\n")
}

fn timings() -> String {
    let heading =
        "# Typical timings. `mendsim calibrate` finds yours in the group's log.\ntimings:\n";
    DEFAULT_TIMINGS.iter().fold(heading.into(), |text, timing| {
        let (name, value, basis) = (timing.name, timing.written(), timing.basis);
        let [least, most] = timing.plausible.map(exact);
        format!("{text}  # Basis: {basis}. Plausible: {least} to {most}.\n  {name}: {value}\n")
    })
}

fn events(group: &Group) -> String {
    let in_each_zone = |kind: &str, rest: &str| -> String {
        let event =
            |zone: &String| format!("  - {{kind: {kind}, zone: {}, {rest}}}\n", scalar(zone));
        group.zones.iter().map(event).collect()
    };
    let mut text = COMMON_EVENTS.to_owned();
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
