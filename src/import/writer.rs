//! Writes an imported group as a commented scenario.

use crate::input::{printable, yaml};
use crate::model::GroupKind;

use crate::scenario::defaults::{MIN_SERVING, TARGET};
use crate::scenario::{Content, Definition, Setting, default_events, default_timings};

/// Where comments begin, unless the line is longer.
const COMMENT_COLUMN: usize = 34;

pub(crate) fn scenario_text(group: &Definition, source: &str) -> String {
    let (source, name) = (printable(source), yaml::string(&group.name));
    let (settings, timings) = (section(&group.settings, "  ", "  "), timings(group.kind));
    let events = default_events(group.kind, &group.zones, group.preemptible);
    format!(
        "# Imported from {source}. Each value says where it came from.\n\
         version: 1\nname: {name}\n\ngroup:\n{settings}\n{timings}\n\
         # Typical events. Each run draws its own value from a range; replace each that you know.\nevents:\n{events}\n\
         # What counts as up, unless you say otherwise:\n\
         # slo: {{min_serving: {}, target: {}}}\n{}",
        MIN_SERVING.written,
        TARGET.written,
        super::queue::load_to_fill_in(&group.settings).unwrap_or_default()
    )
}

fn timings(kind: GroupKind) -> String {
    let heading =
        "# Typical timings. `mendsim calibrate` finds yours in the group's log.\ntimings:\n";
    default_timings(kind).iter().fold(heading.into(), |text, timing| {
        let (name, value, basis) = (timing.name, timing.written(), timing.basis);
        format!("{text}  # Basis: {basis}.\n  {name}: {value}\n")
    })
}

/// `first` begins the first line, and `indent` the others.
fn section(settings: &[Setting], first: &str, indent: &str) -> String {
    let leads = std::iter::once(first).chain(std::iter::repeat(indent));
    let (inner, item, in_item) =
        (format!("{indent}  "), format!("{indent}  - "), format!("{indent}    "));
    let write = |(Setting { key, content, note, .. }, lead): (&Setting, &str)| {
        let heading = || commented(&format!("{lead}{key}:"), note);
        match content {
            Content::Value(value) => commented(&format!("{lead}{key}: {value}"), note),
            Content::Names(names) => {
                let names: Vec<_> = names.iter().map(|name| yaml::string(name)).collect();
                commented(&format!("{lead}{key}: [{}]", names.join(", ")), note)
            }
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
