//! What each command says. One that simulates has a `document`, with the parts that are made here.

pub(crate) mod audit;
pub(crate) mod backtest;
pub(crate) mod calibration;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod lint;
pub(crate) mod run;
pub(crate) mod sweep;
pub(crate) mod tune;
mod worst_run;

use super::document::Role::{Detail, Page};
use super::document::{Body, Document};
use super::nodes::{PODS, Wording};
use super::phrases::extent;
use super::words::{percent, setting};
use crate::experiment::summary::{About, Assumption, ListedEvent, Setup};
use crate::input::printable;
use crate::stats::{CONFIDENCE, FEWEST_NONZERO};

/// The lines of an answer, and of one that has a table or steps. One more says where the page is.
const SHORT: Option<usize> = Some(14);
const LONG: Option<usize> = Some(24);

impl Document {
    /// With no sections yet.
    fn of(command: &'static str, about: &About, setup: &Setup, verdict: &str) -> Self {
        let events = setup.events.iter().filter_map(|it| it.name.as_ref());
        let names = [&about.name].into_iter().chain(&setup.zones).chain(events);
        let wording = Wording::new(setup.group_kind, names.map(String::as_str));
        let mut document =
            Self { command, name: printable(&about.name), wording, ..Self::default() };
        document.verdict = document.wording.of(verdict);
        document.set_extent(&extent(setup));
        document
    }

    fn set_extent(&mut self, extent: &str) {
        let pods = if self.wording.is_of_nodes { "; pods are not simulated" } else { "" };
        self.extent = self.wording.of(extent) + pods;
    }

    /// Adds what the results rest on.
    fn close(mut self, about: &About, events: &[ListedEvent]) -> Self {
        let event = |ListedEvent { number, name, kind, what, details }: &ListedEvent| {
            let name = name
                .as_ref()
                .filter(|it| *it != what)
                .map_or(String::new(), |name| format!(", {name}"));
            format!("{} {number}{name}: {what}, {details}", kind.name())
        };
        let intervals = format!(
            "{}. They cover only the noise of sampling. Wrong rates or timings can matter far more. \
             A mean has none unless {FEWEST_NONZERO} runs were above zero, and a rough one may be too \
             narrow because a few runs dominate.",
            percent(CONFIDENCE)
        );
        self.add(Page, "What the results rest on", Body::Heading);
        self.add(Page, "Events", Vec::from_iter(events.iter().map(event)));
        self.add(Detail, "Assumed", Vec::from_iter(about.assumptions.iter().map(assumed)));
        self.add(Detail, "Pods", self.wording.is_of_nodes.then(|| PODS.to_owned()));
        self.add(Detail, "Intervals", intervals);
        self.add(Detail, "To reproduce this", Body::Code(about.reproduce.clone()));
        self
    }
}

/// `timings.boot: about 45s, plausibly 10s to 3m (one public healing log)`.
fn assumed(Assumption { key, value, basis, plausible }: &Assumption) -> String {
    let range = plausible.as_ref().map(|[low, high]| format!(", plausibly {low} to {high}"));
    let value = setting(key, value);
    format!("{key}: {}{} ({basis})", value.trim_matches(['{', '}']), range.unwrap_or_default())
}
