//! What `lint` found, as text.

use super::results::layout::indented;
use super::words::counted;
use crate::lint::{Finding, Rule, Severity};

pub(crate) fn findings_text(name: &str, findings: &[Finding], silenced: usize) -> String {
    let serious = findings.iter().filter(|it| it.severity == Severity::Serious).count();
    let paragraphs: String = findings.iter().map(paragraph).collect();
    format!("{paragraphs}{name}: {}\n", summary(serious, findings.len() - serious, silenced))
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

fn paragraph(finding: &Finding) -> String {
    let heading = heading(finding);
    let parts = [("", &heading), ("  ", &finding.consequence), ("  Fix: ", &finding.fix)];
    parts.map(|(lead, text)| indented(lead, "  ", text)).concat() + "\n"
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
