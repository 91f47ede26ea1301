//! `mendsim lint`

use std::path::PathBuf;

use super::exit::{self, Exit, Failure};
use super::input::ScenarioArgs;
use super::output::{Format, OutputArgs};
use super::repository::{self, AllArgs, Round};
use crate::decide::audit::Verdict;
use crate::lint::{self, Rule, Severity};
use crate::report::commands::audit;
use crate::report::commands::lint::{allow_flags, text};
use crate::report::render;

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
    #[command(flatten)]
    all: AllArgs,
    /// With --all, also write summary.json and report.html here
    #[arg(long, value_name = "DIR", requires = "all")]
    out: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  mendsim lint infra/
  mendsim lint infra/ --set quota=12 --allow one-zone,no-deadline
  mendsim lint --all .
  mendsim lint web.yaml --format json

The exit status is 1 if a serious finding is left.";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    if args.all.all {
        return lint_all(args);
    }
    let scenario = repository::resolve(&args.input)?.load()?;
    let (silenced, findings): (Vec<_>, Vec<_>) =
        lint::findings(&scenario).into_iter().partition(|it| args.allow.contains(&it.rule));
    let serious = findings.iter().filter(|it| it.severity == Severity::Serious).count();
    exit::print(match args.format {
        Format::Text => text(&scenario, &findings, silenced.len()),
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

fn lint_all(Args { allow, format, input, all, out }: Args) -> Result<Exit, Failure> {
    let mut round = Round::start("lint", &input, &all)?;
    round.each(|turn| {
        turn.entry.findings.retain(|it| !allow.contains(&it.rule));
        let is_serious = turn.entry.findings.iter().any(|it| it.severity == Severity::Serious);
        turn.entry.verdict = if is_serious { Verdict::Fail } else { Verdict::Pass };
        Ok(())
    })?;
    let flags = allow_flags(&allow);
    if out.is_some() {
        let output = OutputArgs { out, format, ..OutputArgs::default() };
        return repository::finish(&output, round.open(&output, &[])?, &round.sum_up(&flags));
    }
    let summary = round.sum_up(&flags);
    exit::print(match format {
        Format::Text => render::text(&audit::document(&summary, None), false),
        Format::Json => format!("{:#}\n", serde_json::json!(summary)),
    })?;
    Ok(repository::exit(&summary))
}
