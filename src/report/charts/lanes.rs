//! A lane for each VM, coloured by status.

use std::collections::BTreeSet;

use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::levels::Clock;
use super::palette::{self, PAPER, VERMILION};
use super::ruler::Ruler;
use crate::metrics::replay::{Lane, Note, VmState};
use crate::model::time::seconds;
use crate::model::{Millis, Status};
use crate::report::timeline::moment;
use crate::report::words;

const NOT_SERVING: Symbol = Symbol::Hatched(VERMILION);

pub(super) struct Lanes {
    pub clock: Clock,
    /// Each with its VM's name first.
    pub lanes: Vec<(String, Lane)>,
    pub notes: Vec<Note>,
    /// By `Lane::zone`. A single one is not drawn.
    pub headings: Vec<String>,
}

/// One state of one VM.
struct Span<'a> {
    name: &'a str,
    vm: u32,
    from: Millis,
    to: Millis,
    state: &'a VmState,
    area: Area,
}

impl Lanes {
    pub fn label_room(&self, canvas: &Canvas) -> i32 {
        let widest = Font::LABEL.widest(self.lanes.iter().map(|(name, _)| name));
        widest.min(canvas.inner_width() / 3) + 8
    }

    /// The lanes begin at `left`.
    pub fn draw(&self, canvas: &mut Canvas, legend: &mut Legend, left: i32) {
        let clock = self.clock;
        let pitch = if self.lanes.len() > 20 { 18 } else { 24 };
        let mut spans = Vec::new();
        for (index, (name, lane)) in self.lanes.iter().enumerate() {
            if index == 0 || self.lanes[index - 1].1.zone != lane.zone {
                self.draw_heading(canvas, lane.zone, left);
            }
            let band = canvas.band(pitch);
            let label = Font::LABEL.shorten(name, left - band.left - 8);
            canvas.text(&label, (left - 7, band.centre().1), Align::Right, Font::LABEL);
            spans.extend(self.spans(
                name,
                lane,
                Area { left, top: band.top + 1, bottom: band.bottom - 1, ..band },
            ));
        }
        let foot = Area { left, ..canvas.band(5) };
        Ruler::across(canvas, foot, clock.axis, clock.title);

        // The briefest go on top, where they can be seen and pointed at.
        spans.sort_by_key(|span| std::cmp::Reverse(span.to - span.from));
        for span in &spans {
            span.draw(canvas);
            let lacking = (8 - span.area.width()).max(0) / 2;
            let area = Area {
                left: span.area.left - lacking,
                right: span.area.right + lacking,
                ..span.area
            };
            canvas.tip(area, span.story(&self.notes));
        }
        explain(&spans, legend);
    }

    fn draw_heading(&self, canvas: &mut Canvas, zone: usize, left: i32) {
        match self.headings.get(zone).filter(|_| self.headings.len() > 1) {
            Some(name) => {
                let band = canvas.band(22);
                let name = Font::STRONG.shorten(name, band.right - left);
                canvas.text(&name, (left, band.centre().1 + 2), Align::Left, Font::STRONG);
            }
            None => _ = canvas.band(8),
        }
    }

    fn spans<'a>(&self, name: &'a str, lane: &'a Lane, strip: Area) -> Vec<Span<'a>> {
        let clock = self.clock;
        let ruler = Ruler::along(strip, clock.axis);
        let ends = lane.states.iter().skip(1).map(|(time, _)| *time).chain([clock.end]);
        let states = lane.states.iter().zip(ends);
        states
            .filter(|((_, state), _)| state.status != Status::Deleted)
            .map(|((from, state), to)| {
                let [left, right] = [*from, to].map(|time| ruler.at(clock.reading(time)));
                let area = Area { left, right: right.max(left + 1), ..strip };
                Span { name, vm: lane.vm, from: *from, to: to.max(*from), state, area }
            })
            .collect()
    }
}

impl Span<'_> {
    fn looks_running_but_is_not(&self) -> bool {
        self.state.status.is_running() && !self.state.serving
    }

    fn draw(&self, canvas: &mut Canvas) {
        let mut colour = palette::of_status(self.state.status);
        let mut label = self.state.status.name().to_owned();
        if self.looks_running_but_is_not() {
            NOT_SERVING.draw(canvas, self.area);
            (colour, label) = (PAPER, "not serving".to_owned());
        } else {
            canvas.fill(self.area, colour);
        }
        if let Some(limit) = &self.state.waiting {
            Symbol::Underline.draw(canvas, self.area);
            label = format!("waits for {limit}");
        }
        let reach = Font::SMALL.width(&label) / 2 + 3;
        let unremarkable = self.state.serving && self.state.status == Status::RunningActual;
        if 2 * reach + 6 <= self.area.width() && !unremarkable {
            let (x, y) = self.area.centre();
            canvas.fill(
                Area { left: x - reach, right: x + reach, top: y - 6, bottom: y + 6 },
                colour,
            );
            canvas.text(
                &label,
                (x, y),
                Align::Centre,
                Font::SMALL.coloured(palette::legible_on(colour)),
            );
        }
    }

    /// The state, and everything that happened to the VM from its start until the next.
    fn story(&self, notes: &[Note]) -> String {
        let serving = if self.state.serving { "serving" } else { "not serving" };
        let length = words::duration(seconds(self.to - self.from));
        let mut story = format!("{}: {}, {serving}, for {length}", self.name, self.state.status);
        let own =
            |note: &&Note| note.vm == Some(self.vm) && (self.from..self.to).contains(&note.time);
        for note in notes.iter().filter(own).take(8) {
            story += &format!("\n{} {}: {}", moment(note.time), note.what, note.why);
        }
        story
    }
}

fn explain(spans: &[Span], legend: &mut Legend) {
    legend.new_line();
    let (failing, others): (Vec<_>, Vec<_>) =
        spans.iter().partition(|span| span.looks_running_but_is_not());
    for status in others.iter().map(|span| span.state.status).collect::<BTreeSet<_>>() {
        legend.add(Symbol::Block(palette::of_status(status)), status.name());
    }
    if !failing.is_empty() {
        legend.add(NOT_SERVING, "RUNNING, but not serving");
    }
    if spans.iter().any(|span| span.state.waiting.is_some()) {
        legend.add(Symbol::Underline, "held back by a limit");
    }
}
