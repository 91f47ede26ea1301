use super::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn execute(_: Args) -> Result<Exit, Failure> {
    Err(Failure::bad_input("this command is not built yet"))
}
