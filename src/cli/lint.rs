//! `mendsim lint`

use super::exit::{self, Exit, Failure};
use super::input::ScenarioArgs;
use super::output::Format;
use crate::lint::{self, Rule, Severity};
use crate::report::lint::findings_text;

/// Find settings that will cause trouble, without simulating
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Silence a rule (repeatable, or several with commas)
    #[arg(long, value_name = "RULE", value_enum, value_delimiter = ',', ignore_case = true)]
    allow: Vec<Rule>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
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

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let scenario = args.input.load()?;
    let (silenced, findings): (Vec<_>, Vec<_>) =
        lint::findings(scenario.config(), scenario.states_slo())
            .into_iter()
            .partition(|it| args.allow.contains(&it.rule));
    let serious = findings.iter().filter(|it| it.severity == Severity::Serious).count();
    exit::print(match args.format {
        Format::Text => findings_text(scenario.name(), &findings, silenced.len()),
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
