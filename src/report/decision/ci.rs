//! A gate's ruling as Markdown for a pull request, and as JUnit XML for a CI server.

use askama::Template;

use super::compare::{HEADINGS, cells, changes};
use super::gate::{Test, account, cause_facts, tests};
use crate::decide::summary::{Gate, Ruling};
use crate::input::printable;

pub(crate) fn markdown(gate: &Gate) -> String {
    let account = account(gate);
    // Users' text goes only into code, where it cannot be markup, a link or a mention.
    let code = |text: &str| format!("    {}\n", printable(text.trim_end()));
    let name = printable(&gate.about.name).replace('`', "'");
    let facts = account.facts.iter();
    let mut blocks = vec![
        format!("### mendsim: {}\n", account.verdict),
        format!("` {name} `: {}\n", account.extent),
        facts.map(|(label, lines)| format!("- **{label}:** {}\n", lines.join(" "))).collect(),
    ];
    blocks.extend(account.findings.iter().map(|finding| format!("> {finding}\n")));
    blocks.extend(gate.baseline.as_ref().map(|baseline| {
        let line = |cells: &[String; 4]| format!("| {} |\n", cells.join(" | "));
        let head = line(&HEADINGS.map(str::to_owned)) + "|---|---:|---:|---:|\n";
        head + &cells(&baseline.comparison).iter().map(line).collect::<String>()
    }));
    blocks.extend(gate.baseline.as_ref().map(|baseline| {
        let lines: String = changes(&baseline.comparison).iter().map(|line| code(line)).collect();
        format!("What differs:\n\n{lines}")
    }));
    blocks.extend(cause_facts(gate).iter().map(|(label, lines)| {
        format!("{label}:\n\n{}", lines.iter().map(|line| code(line)).collect::<String>())
    }));
    let reproduce = ("To reproduce this".to_owned(), gate.about.reproduce.clone());
    let commands = account.to_paste.iter().chain([&reproduce]);
    blocks.extend(commands.map(|(title, command)| format!("{title}:\n\n{}", code(command))));
    blocks.join("\n")
}

/// A test that is undecided is an error, so that a server shows it as neither passed nor failed.
#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="mendsim check" tests="{{ tests.len() }}" failures="{{ self.count(Ruling::Fail) }}" errors="{{ self.count(Ruling::Undecided) }}">
  {%- for test in tests %}
    <testcase classname="{{ name }}" name="{{ test.name }}">
    {%- match test.ruling %}
    {%- when Ruling::Pass %}
      <system-out>{{ test.reason }}</system-out>
    {%- when Ruling::Fail %}
      <failure type="fail" message="{{ test.reason }}">{{ test.reason }} To reproduce: {{ reproduce }}</failure>
    {%- when Ruling::Undecided %}
      <error type="undecided" message="{{ test.reason }}">{{ test.reason }} To reproduce: {{ reproduce }}</error>
    {%- endmatch %}
    </testcase>
  {%- endfor %}
  </testsuite>
</testsuites>"#
)]
struct Suite {
    name: String,
    reproduce: String,
    tests: Vec<Test>,
}

impl Suite {
    fn count(&self, ruling: Ruling) -> usize {
        self.tests.iter().filter(|test| test.ruling == ruling).count()
    }
}

pub(crate) fn junit(gate: &Gate) -> String {
    let (name, reproduce) = (printable(&gate.about.name), printable(&gate.about.reproduce));
    Suite { name, reproduce, tests: tests(gate) }.to_string() + "\n"
}
