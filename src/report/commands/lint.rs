//! What `lint` found, as text.

use crate::lint::{Finding, Rule, Severity};
use crate::report::nodes::{PODS, Wording};
use crate::report::words::counted;
use crate::report::wrap::{indented, paragraph};
use crate::scenario::Scenario;

pub(crate) fn text(scenario: &Scenario, findings: &[Finding], silenced: usize) -> String {
    let wording = Wording::new(scenario.config().group.kind, []);
    let block = |finding: &Finding| {
        let parts =
            [("", &heading(finding)), ("  ", &finding.consequence), ("  Fix: ", &finding.fix)];
        parts.map(|(lead, text)| indented(lead, "  ", &wording.of(text))).concat() + "\n"
    };
    let serious = findings.iter().filter(|it| it.severity == Severity::Serious).count();
    let summary = summary(serious, findings.len() - serious, silenced);
    let pods = if wording.is_of_nodes { paragraph(PODS) } else { String::new() };
    String::from_iter(findings.iter().map(block))
        + &paragraph(&format!("{}: {summary}", scenario.name()))
        + &pods
}

/// A finding among the results of a simulation.
pub(super) fn sentence(finding: &Finding) -> String {
    format!("{}. {} {}", heading(finding), finding.consequence, finding.fix)
}

pub(super) fn heading(finding: &Finding) -> String {
    let severity = if finding.severity == Severity::Serious { "serious" } else { "warning" };
    format!("{severity} [{}]: {}", name(finding.rule), finding.problem)
}

pub(crate) fn name(rule: Rule) -> String {
    serde_json::json!(rule).as_str().unwrap_or_default().to_owned()
}

/// Each after a space.
pub(crate) fn allow_flags(rules: &[Rule]) -> String {
    rules.iter().map(|rule| format!(" --allow {}", name(*rule))).collect()
}

fn summary(serious: usize, warnings: usize, silenced: usize) -> String {
    let silenced = if silenced > 0 { format!(", {silenced} silenced") } else { String::new() };
    if serious + warnings == 0 {
        return format!("no findings{silenced}");
    }
    let serious = counted(serious as u64, "serious finding");
    let warnings = counted(warnings as u64, "warning");
    format!("{serious}, {warnings}{silenced}; --allow RULE silences one")
}
