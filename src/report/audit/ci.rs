//! The check of all the groups as Markdown for a pull request, and as JUnit XML for a CI server.

use askama::Template;

use super::{GROUP, columns, details, heading, notes, verdict};
use crate::decide::audit::{Audit, Entry, Verdict};
use crate::input::printable;

pub(crate) fn markdown(audit: &Audit) -> String {
    // Users' text goes only into code, where it cannot be markup, a link or a mention.
    let name = |text: &str| format!("` {} `", printable(text).replace('`', "'").replace('|', "/"));
    let code = |lines: Vec<String>| {
        String::from_iter(lines.iter().map(|it| format!("    {}\n", printable(it))))
    };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let columns = columns(audit);
    let mut table = line(columns.iter().map(|(heading, _)| heading.replace('\n', " ")).collect());
    table += &format!("|---{}|\n", "|---:".repeat(columns.len() - 1));
    for group in &audit.groups {
        let cells = columns.iter().map(|(heading, cell)| match *heading {
            GROUP => name(&group.name),
            _ => cell(group).unwrap_or("-".to_owned()),
        });
        table += &line(cells.collect());
    }
    let sections = audit.groups.iter().map(|it| (name(&heading(it)), details(audit, it)));
    let closing = [
        ("Notes".to_owned(), notes(audit)),
        ("To reproduce this".to_owned(), vec![audit.about.reproduce.clone()]),
    ];
    let sections = sections.chain(closing).filter(|(_, lines)| !lines.is_empty());
    let sections = sections.map(|(title, lines)| format!("{title}:\n\n{}", code(lines)));
    Vec::from_iter(
        [format!("### mendsim: {}\n", verdict(audit)), table].into_iter().chain(sections),
    )
    .join("\n")
}

/// A group that is undecided or not read is an error: neither passed nor failed.
#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="mendsim check" tests="{{ audit.groups.len() }}" failures="{{ self.count(Verdict::Fail) }}" errors="{{ self.count(Verdict::Error) + self.count(Verdict::Undecided) }}" skipped="{{ self.count(Verdict::Unchanged) + self.count(Verdict::Removed) }}">
  {%- for group in audit.groups %}
    <testcase classname="{{ group.path }}" name="{{ group.name }}">
    {%- let reason = self.reason(group) %}
    {%- match group.verdict %}
    {%- when Verdict::Pass | Verdict::Done %}
      <system-out>{{ reason }}</system-out>
    {%- when Verdict::Fail %}
      <failure type="fail" message="{{ reason }}">{{ reason }}</failure>
    {%- when Verdict::Undecided %}
      <error type="undecided" message="{{ reason }}">{{ reason }}</error>
    {%- when Verdict::Error %}
      <error type="not read" message="{{ reason }}">{{ reason }}</error>
    {%- when Verdict::Unchanged %}
      <skipped message="It is the same as in the baseline."/>
    {%- when Verdict::Removed %}
      <skipped message="It was removed."/>
    {%- endmatch %}
    </testcase>
  {%- endfor %}
  </testsuite>
</testsuites>"#
)]
struct Suite<'a> {
    audit: &'a Audit,
}

impl Suite<'_> {
    fn count(&self, verdict: Verdict) -> usize {
        self.audit.groups.iter().filter(|it| it.verdict == verdict).count()
    }

    fn reason(&self, group: &Entry) -> String {
        let details = details(self.audit, group);
        printable(&if details.is_empty() { group.reasons.join(" ") } else { details.join(" ") })
    }
}

pub(crate) fn junit(audit: &Audit) -> String {
    Suite { audit }.to_string() + "\n"
}
