//! `mendsim import`

use std::path::PathBuf;

use super::definition::DefinitionArgs;
use super::exit::{self, Exit, Failure};
use super::files::label;
use crate::import::scenario_text;
use crate::input::yaml;
use crate::scenario::{NoFiles, Scenario};

/// Print a runnable scenario for a group defined in Terraform or in the service's YAML or JSON
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A Terraform directory or file, the output of `terraform show -json`, a group's
    /// specification, or - for standard input
    path: PathBuf,
    /// How to write the scenario; only YAML has the comments
    #[arg(long, value_enum, default_value_t = Format::Yaml, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    definition: DefinitionArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim import infra/ > web.yaml
  mendsim import infra/ --group web --var-file prod.tfvars --var size=12
  terraform show -json | mendsim import -
  yc compute instance-group get web | mendsim import -";

/// Far more than in any scenario that is valid.
const MOST_VALUES: usize = 10_000_000;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
}

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let imported = args.definition.read(&args.path).map_err(Failure::BadInput)?;
    imported.warnings.iter().for_each(exit::warn);
    let scenario = Scenario::of_definition(&imported.definition, NoFiles, Vec::new())
        .map_err(|error| Failure::BadInput(format!("the imported group is not valid: {error}")))?;
    scenario.warnings().iter().for_each(exit::warn);
    let text = scenario_text(&imported.definition, &label(&args.path));
    match args.format {
        Format::Yaml => exit::print(text)?,
        Format::Json => {
            let documents = yaml::documents::<serde_json::Value>(&text, MOST_VALUES)
                .map_err(|refusal| Failure::BadInput(refusal.problem))?;
            documents.iter().try_for_each(|tree| exit::print(format!("{tree:#}\n")))?;
        }
    }
    Ok(Exit::Done)
}
