//! A document as `report.html`: one page that needs no other file and no network.

use askama::Template;
use askama::filters::{Html, escape};

use crate::report::charts::{Canvas, Chart, FULL_WIDTH};
use crate::report::document::{Body, Document, Tone};
use crate::report::table::{Column, Table};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    document: &'a Document,
}

/// The name and the bytes of each chart, as SVG or PNG, and of the page.
pub(crate) fn files(document: &Document, png: bool) -> Vec<(String, Vec<u8>)> {
    let charts = document.sections.iter().filter_map(|section| match &section.body {
        Body::Chart(chart) => Some(chart.file(png)),
        _ => None,
    });
    charts.chain([("report.html".to_owned(), Page { document }.to_string().into())]).collect()
}

impl Page<'_> {
    const STYLE: &'static str = include_str!("../../../templates/report.css");
    const SCRIPT: &'static str = include_str!("../../../templates/report.js");
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    /// A longer list that has no order to sort by starts folded.
    const MOST_OPEN_ROWS: usize = 40;

    fn tone(&self) -> &'static str {
        match self.document.tone {
            Tone::Neutral => "neutral",
            Tone::Good => "good",
            Tone::Unsure => "unsure",
            Tone::Bad => "bad",
        }
    }

    /// A chart is laid out twice, because one that is merely shrunk to a phone cannot be read.
    fn layouts(chart: &Chart) -> [(&'static str, Canvas); 2] {
        [("wide", chart.lay_out(FULL_WIDTH)), ("narrow", chart.lay_out(390))]
    }

    fn numeric(table: &Table) -> Vec<bool> {
        table.columns.iter().map(Column::is_numeric).collect()
    }

    /// A browser would drop a carriage return that stood as it is.
    fn exact(text: &str) -> String {
        let Ok(escaped) = escape(text, Html);
        escaped.to_string().replace('\r', "&#13;")
    }
}
