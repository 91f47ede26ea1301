//! `mendsim schema`.

use super::exit::{self, Exit, Failure};
use crate::scenario;

/// Print the JSON Schema of scenario files, for completion in editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {}

const EXAMPLES: &str = "\
Example:
  mendsim schema > mendsim.schema.json

Then begin a scenario with this line:
  # yaml-language-server: $schema=mendsim.schema.json";

pub(super) fn execute(_: Args) -> Result<Exit, Failure> {
    exit::print(format!("{:#}\n", scenario::schema()))?;
    Ok(Exit::Done)
}
