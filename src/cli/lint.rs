//! `mendsim lint`

use clap::ValueEnum;

use super::exit::{self, Exit, Failure};
use super::input::ScenarioArgs;
use crate::lint::{self, Finding, Rule, Severity};
use crate::report::words::counted;

/// Find settings that will cause trouble, without simulating
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Silence a rule (repeatable, or several with commas)
    #[arg(long, value_name = "RULE", value_enum, value_delimiter = ',')]
    allow: Vec<Rule>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    input: ScenarioArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim lint infra/
  mendsim lint infra/ --set quota=12 --allow one-zone,no-deadline
  mendsim lint web.yaml --format json

The exit status is 1 if a serious finding is left.";

const WIDTH: usize = 100;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let scenario = args.input.load()?;
    let (silenced, findings): (Vec<_>, Vec<_>) =
        lint::findings(scenario.world()).into_iter().partition(|it| args.allow.contains(&it.rule));
    let serious = findings.iter().filter(|it| it.severity == Severity::Serious).count();
    exit::print(match args.format {
        Format::Text => {
            let summary = summary(serious, findings.len() - serious, silenced.len());
            let paragraphs = findings.iter().map(paragraph).collect::<String>();
            format!("{paragraphs}{}: {summary}\n", scenario.name())
        }
        Format::Json => {
            let report = serde_json::json!({
                "name": scenario.name(),
                "serious": serious,
                "findings": findings,
                "silenced": silenced,
            });
            format!("{report:#}\n")
        }
    })?;
    Ok(if serious > 0 { Exit::GateFailed } else { Exit::Done })
}

fn paragraph(finding: &Finding) -> String {
    let severity = if finding.severity == Severity::Serious { "serious" } else { "warning" };
    let rule = finding.rule.to_possible_value().unwrap_or_else(|| "".into());
    let fill = |text: &str, indent| {
        let options = textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent("  ");
        textwrap::fill(text, options)
    };
    let heading = fill(&format!("{severity} [{}]: {}", rule.get_name(), finding.problem), "");
    format!(
        "{heading}\n{}\n{}\n\n",
        fill(&finding.consequence, "  "),
        fill(&finding.fix, "  Fix: ")
    )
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
