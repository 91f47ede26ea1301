//! The words of a decision, which the terminal and the page share.

use crate::experiment::summary::{About, Outcome, Setup};
use crate::report::html::Page;
use crate::report::results::layout::{bullet, labelled, paragraph};
use crate::report::results::{self, phrases};

pub(super) struct Account<'a> {
    pub about: &'a About,
    /// What was simulated.
    pub extent: String,
    pub verdict: String,
    pub findings: Vec<String>,
    /// A label, and a line or several.
    pub facts: Vec<(&'static str, Vec<String>)>,
    /// A title, and text that must stay as it is.
    pub to_paste: Vec<(String, String)>,
    /// Further facts, which a busy reader may skip.
    pub details: Vec<(&'static str, Vec<String>)>,
}

impl Account<'_> {
    /// `table` follows the facts or, if there are any, the details.
    pub fn text(&self, table: String) -> String {
        let findings: String = self.findings.iter().map(|finding| bullet(finding)).collect();
        let list = |facts| lines(facts).map(|(label, line)| labelled(label, line)).collect();
        let mut blocks = vec![
            paragraph(&format!("{}: {}", self.about.name, self.extent)),
            paragraph(&self.verdict) + &findings,
            list(&self.facts),
        ];
        let to_paste = self.to_paste.iter().map(|(title, text)| format!("{title}:\n{text}"));
        match self.details.is_empty() {
            true => blocks.extend([table].into_iter().chain(to_paste)),
            false => blocks.extend(to_paste.chain([list(&self.details), table])),
        }
        blocks.push(phrases::small_print(&self.about.assumptions));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n")
    }

    /// With no charts or tables yet.
    pub fn page(self, command: &'static str) -> Page {
        let owned = |facts| lines(facts).map(|(label, line)| (label.to_owned(), line.to_owned()));
        Page {
            name: self.about.name.clone(),
            command,
            facts: owned(&self.facts).collect(),
            details: owned(&self.details).collect(),
            subtitle: self.extent,
            verdict: self.verdict,
            findings: self.findings,
            to_paste: self.to_paste,
            assumptions: self.about.assumptions.clone(),
            reproduce: self.about.reproduce.clone(),
            ..Page::default()
        }
    }
}

/// Only the first line of a fact has its label.
fn lines<'a>(facts: &'a [(&'static str, Vec<String>)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    facts.iter().flat_map(|(label, lines)| {
        let labels = [*label].into_iter().chain(std::iter::repeat(""));
        labels.zip(lines.iter().map(String::as_str))
    })
}

/// The findings of two named settings. What holds for both is said once.
pub(super) fn findings_of_both(sides: [(&str, &Outcome, &Setup); 2]) -> Vec<String> {
    let [first, second] = sides.map(|(_, outcome, setup)| results::findings(outcome, setup));
    let own = |name: &str, line: &String| {
        let mut letters = line.chars();
        let initial = letters.next().unwrap_or_default().to_ascii_lowercase();
        format!("With {name}, {initial}{}", letters.as_str())
    };
    let of_first =
        first.iter().map(|it| if second.contains(it) { it.clone() } else { own(sides[0].0, it) });
    let of_second = second.iter().filter(|it| !first.contains(it)).map(|it| own(sides[1].0, it));
    of_first.chain(of_second).collect()
}
