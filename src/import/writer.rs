//! Writes an imported group as a commented scenario.

use super::group::Group;
use super::setting::{Content, Setting};
use crate::input::printable;
use crate::model::time::exact;
use crate::scenario::{DEFAULT_TIMINGS, default_events};

/// Where comments begin, unless the line is longer.
const COMMENT_COLUMN: usize = 34;

const SLO: &str = "\
# What counts as up, unless you say otherwise:
# slo: {min_serving: 80%, target: 99.9%}
";

pub(super) fn scenario(group: &Group, source: &str) -> String {
    let source = printable(source);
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
    let zones: Vec<_> = group.zones.iter().map(|zone| scalar(zone)).collect();
    let events = default_events(&zones, group.preemptible);
    format!("# Typical events. Replace each rate that you know.\nevents:\n{events}")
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
            Content::Absent => format!("{lead}# {key}: {}\n", printable(note)),
        }
    };
    settings.iter().zip(leads).map(write).collect()
}

fn commented(code: &str, note: &str) -> String {
    if note.is_empty() {
        return format!("{code}\n");
    }
    let line = |(note, code)| format!("{code:COMMENT_COLUMN$} # {}\n", printable(note));
    note.lines().zip(std::iter::once(code).chain(std::iter::repeat(""))).map(line).collect()
}

/// A user's text as a YAML string, in quotes unless nothing could mistake it.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.contains('-')
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain { text.into() } else { serde_json::Value::from(printable(text)).to_string() }
}
