//! `report.html`: one page that needs no other file and no network.

mod run;
mod sweep;
mod table;
mod worst_run;

use askama::Template;

pub(crate) use run::of_run;
pub(crate) use sweep::of_sweep;
pub(crate) use table::{Cell, Row, Table, about_intervals};
pub(crate) use worst_run::WorstRun;

use super::charts::{Canvas, Chart, FULL_WIDTH};
use crate::decide::summary::Standing;
use crate::decide::{DEFAULT_MAX_MISS, standing};
use crate::input::printable;
use crate::scenario::{Assumption, ListedEvent};
use crate::stats::{CONFIDENCE, Proportion};

/// What a page says, in the order in which it says it. All of it is plain text.
#[derive(Default)]
pub(crate) struct Page {
    /// Of the scenario.
    pub name: String,
    /// Such as `run`.
    pub command: &'static str,
    /// What was simulated.
    pub subtitle: String,
    pub verdict: String,
    pub tone: Tone,
    /// Warnings that the verdict must not hide.
    pub findings: Vec<String>,
    /// Each with its label first.
    pub facts: Vec<(String, String)>,
    /// Each with its title first.
    pub to_paste: Vec<(String, String)>,
    /// Further facts, which a busy reader may skip.
    pub details: Vec<(String, String)>,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
    pub worst_run: Option<WorstRun>,
    /// Of the setting that the page is about.
    pub events: Vec<ListedEvent>,
    pub assumptions: Vec<Assumption>,
    /// The command line.
    pub reproduce: String,
}

/// Colours the verdict.
#[derive(Clone, Copy, Default)]
pub(crate) enum Tone {
    #[default]
    Neutral,
    Good,
    Unsure,
    Bad,
}

impl Tone {
    /// What `check` would say of these misses under its default limit. A pass with a warning is
    /// not shown as one: the warning may be that no fault happened.
    fn of_misses(misses: Proportion, findings: &[String]) -> Self {
        match standing(misses, DEFAULT_MAX_MISS, CONFIDENCE) {
            Standing::Above => Self::Bad,
            Standing::Below if findings.is_empty() => Self::Good,
            _ => Self::Neutral,
        }
    }

    fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Good => "good",
            Self::Unsure => "unsure",
            Self::Bad => "bad",
        }
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Document<'a> {
    page: &'a Page,
    name: String,
    charts: Vec<Figure<'a>>,
    worst_charts: Vec<Figure<'a>>,
}

impl Document<'_> {
    const STYLE: &'static str = include_str!("../../../templates/report.css");
    const SCRIPT: &'static str = include_str!("../../../templates/report.js");
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    /// A scenario's key, as the heading of a column, may break after these.
    const HEADING_BREAKS: [char; 2] = ['_', '.'];
    /// Rows. A longer timeline starts folded, and is not printed unless it is unfolded.
    const SHORT_TIMELINE: usize = 40;
}

/// A chart laid out twice, because one that is merely shrunk to a phone cannot be read.
struct Figure<'a> {
    title: &'a str,
    layouts: [(&'static str, Canvas); 2],
}

impl<'a> Figure<'a> {
    fn of(chart: &'a Chart) -> Self {
        const PHONE_WIDTH: i32 = 390;
        let layouts = [("wide", FULL_WIDTH), ("narrow", PHONE_WIDTH)];
        Self {
            title: &chart.title,
            layouts: layouts.map(|(class, width)| (class, chart.lay_out(width))),
        }
    }
}

impl Page {
    /// The name and the bytes of each of the page's charts, as SVG or PNG, and of the page.
    pub fn files(&self, png: bool) -> Vec<(String, Vec<u8>)> {
        let charts = self.charts.iter().chain(self.worst_charts()).map(|chart| chart.file(png));
        charts.chain([("report.html".to_owned(), self.html().into_bytes())]).collect()
    }

    fn html(&self) -> String {
        let document = Document {
            page: self,
            name: printable(&self.name),
            charts: self.charts.iter().map(Figure::of).collect(),
            worst_charts: self.worst_charts().map(Figure::of).collect(),
        };
        let html = document.render().expect("writing to a string cannot fail");
        // Users' text can be in any sentence or command.
        Vec::from_iter(html.split('\n').map(printable)).join("\n")
    }

    fn worst_charts(&self) -> impl Iterator<Item = &Chart> {
        self.worst_run.iter().flat_map(|worst| &worst.charts)
    }
}
