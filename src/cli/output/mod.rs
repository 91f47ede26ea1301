//! What the commands that simulate have in common: their flags, progress and saved results.

mod earlier;
mod folder;
mod list;
mod progress;
pub(super) mod runs;
pub(super) mod saved;
pub(super) mod shard;

use std::path::{Path, PathBuf};

pub(super) use folder::{Destination, Folder, cannot_write, is_chart};
pub(super) use list::checksum;
pub(super) use progress::{TerminalProgress, ThreadArgs};

use super::exit::{self, Failure};
use super::files::folder_name;
use super::input::ScenarioArgs;
use crate::import::short_address;
use crate::metrics::replay::Recording;
use crate::report::document::{Document, Role};
use crate::report::render;
use saved::Stamp;

#[derive(clap::Args, Clone, Default)]
pub(super) struct OutputArgs {
    /// Where to write the results [default: outputs/<scenario>/, or outputs/<scenario>/<group>/
    /// with --group]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write only the tables: no charts and no report.html
    #[arg(long)]
    pub no_charts: bool,
    /// Draw the charts as PNG in place of SVG
    #[arg(long, conflicts_with = "no_charts")]
    pub png: bool,
    /// What to print: a summary to read, or the contents of summary.json
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Print all the details, and not only the answer
    #[arg(short, long)]
    pub verbose: bool,
    #[arg(skip)]
    pub within: Option<Within>,
}

/// For one of several groups, of which only a table is printed.
#[derive(Clone)]
pub(super) struct Within {
    /// Of that table.
    pub subject: String,
    /// Of the group's row.
    pub name: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

/// A command's results, in each form that they can take.
pub(super) struct Results<'a, S> {
    pub stamp: Stamp,
    pub summary: &'a S,
    /// The recording of the worst run.
    pub recording: Option<Recording>,
    pub document: fn(&S, Option<&Recording>) -> Document,
}

impl OutputArgs {
    pub fn path(&self, input: &ScenarioArgs) -> Destination {
        let mut default = Path::new("outputs").join(input.stem());
        default.extend(input.as_typed().definition.group.as_deref().map(group_folder));
        let path = self.out.clone().unwrap_or(default);
        let subject = self.within.as_ref().map_or_else(|| input.subject(), |it| it.subject.clone());
        Destination { path, inputs: input.definition.files.clone(), subject }
    }

    /// Fails before any work is done if a file of the user's has the name of one of these tables,
    /// of the page or of one of these charts. Other names are checked as they are written.
    pub fn make_sure_of(
        &self,
        folder: &Folder,
        tables: &[&str],
        charts: &[&str],
    ) -> Result<(), Failure> {
        const OF_ANY_PAGE: [&str; 6] =
            ["causes", "serving", "lost-traffic", "incident", "overload", "backlog"];
        folder.make_sure_of(tables.iter().chain([&saved::SUMMARY]))?;
        if self.no_charts {
            return Ok(());
        }
        let extension = if self.png { "png" } else { "svg" };
        folder.make_sure_of(
            charts.iter().chain(&OF_ANY_PAGE).map(|it| format!("{it}.{extension}")),
        )?;
        folder.make_sure_of(["report.html", saved::WORST_RUN])
    }

    /// Adds `summary.json`, the charts and the page to the folder, publishes it and prints.
    pub fn finish<S: serde::Serialize>(
        &self,
        mut folder: Folder,
        results: Results<S>,
    ) -> Result<(), Failure> {
        let Results { stamp, summary, recording, document } = results;
        let mut document = document(summary, recording.as_ref());
        if let Some(Within { name, .. }) = &self.within {
            (document.name, document.is_one_of_many) = (name.clone(), true);
        }
        if document.command == "check" {
            folder.write(saved::MARKDOWN, render::markdown(&document).as_bytes())?;
            folder.write(saved::JUNIT, render::junit(&document).as_bytes())?;
        }
        if !self.no_charts {
            folder.write_all(render::files(&document, self.png))?;
            if let Some(recording) = &recording {
                folder.write(saved::WORST_RUN, &stamp.compact(recording))?;
            }
        }
        let json = stamp.pretty(summary);
        folder.write(saved::SUMMARY, &json)?;
        let written = folder.publish(&stamp.command)?;
        if self.within.is_some() {
            return Ok(());
        }
        match self.format {
            Format::Text => exit::print(render::text(&document, self.verbose))?,
            Format::Json => exit::print(json)?,
        }
        let has_more = document.sections.iter().any(|it| it.role == Role::Detail);
        let is_short = has_more && self.format == Format::Text && !self.verbose;
        exit::say(written + if is_short { "; --verbose prints more" } else { "" });
        Ok(())
    }
}

/// The folder for one group's results, by its name or its address.
pub(super) fn group_folder(name: &str) -> String {
    let name = folder_name(&short_address(name).replace('.', "-"));
    let name = Vec::from_iter(name.split('-').filter(|it| !it.is_empty())).join("-");
    if name.eq_ignore_ascii_case(earlier::EARLIER) { name + "-group" } else { name }
}
