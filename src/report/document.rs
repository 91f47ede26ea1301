//! What a command has to say, apart from how it is shown.

use super::charts::Chart;
use super::nodes::Wording;
use super::table::Table;
use crate::input::printable;

/// All its text is plain, and has no control characters but in a `Body::File`.
#[derive(Default)]
pub(crate) struct Document {
    /// Such as `run`.
    pub command: &'static str,
    /// Of the scenario or the group.
    pub name: String,
    /// What was simulated.
    pub extent: String,
    pub verdict: String,
    pub tone: Tone,
    pub sections: Vec<Section>,
    /// Of a gate.
    pub cases: Vec<Case>,
    /// Of a terminal, that the answer is to fit.
    pub most_lines: Option<usize>,
    /// Whether it is a row of the `--all` in the folder above.
    pub is_one_of_many: bool,
    pub wording: Wording,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Tone {
    #[default]
    Neutral,
    Good,
    Unsure,
    Bad,
}

pub(crate) struct Section {
    pub role: Role,
    pub title: String,
    pub body: Body,
}

/// How much of a section the terminal shows. The page shows all of every one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(crate) enum Role {
    /// All, even if the answer then is too long.
    Answer,
    /// Its first lines, as many more as fit, and a word that some are left out.
    Start,
    /// All, if that fits in place of the blank lines.
    Wanted,
    /// All, if that fits.
    IfRoom,
    /// Nothing, without `--verbose`.
    Detail,
    /// Nothing.
    Page,
}

pub(crate) enum Body {
    /// With no title, they go on from the verdict.
    Lines(Vec<String>),
    /// Under a title that is too long to stand beside them.
    List(Vec<String>),
    /// What the verdict must not hide.
    Cautions(Vec<String>),
    /// Commands, or text to paste.
    Code(String),
    /// To be copied byte for byte.
    File(String),
    Table(Table),
    Chart(Chart),
    /// The title is that of the sections after it.
    Heading,
}

/// One thing that a gate asks.
pub(crate) struct Case {
    pub class: String,
    pub name: String,
    pub result: CaseResult,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CaseResult {
    Passed,
    Failed,
    /// Neither passed nor failed, for this reason.
    Error(&'static str),
    Skipped,
}

impl Document {
    /// A section with nothing in it is left out.
    pub fn add(&mut self, role: Role, title: &str, body: impl Into<Body>) {
        let (mut body, worded) = (body.into(), |text: &mut String| *text = self.wording.of(text));
        match &mut body {
            Body::Lines(lines) | Body::List(lines) | Body::Cautions(lines) => {
                lines.iter_mut().for_each(worded)
            }
            Body::Code(code) => *code = code.lines().map(|it| printable(it) + "\n").collect(),
            Body::Table(table) => table.texts().for_each(worded),
            Body::Chart(chart) => {
                (chart.title, chart.wording) = (self.wording.of(&chart.title), self.wording.clone())
            }
            Body::File(_) | Body::Heading => {}
        }
        if body.len() > 0 {
            self.sections.push(Section { role, title: self.wording.of(title), body });
        }
    }

    pub fn add_charts(&mut self, charts: impl IntoIterator<Item = Chart>) {
        charts.into_iter().for_each(|chart| self.add(Role::Page, "", Body::Chart(chart)));
    }

    pub fn add_case(&mut self, [class, name]: [&str; 2], result: CaseResult, reason: &str) {
        let (class, name, reason) = (printable(class), printable(name), self.wording.of(reason));
        self.cases.push(Case { class, name, result, reason });
    }
}

impl Body {
    /// In the parts at which it can be cut short.
    pub fn len(&self) -> usize {
        match self {
            Self::Lines(lines) | Self::List(lines) | Self::Cautions(lines) => lines.len(),
            Self::Code(text) | Self::File(text) => usize::from(!text.is_empty()),
            Self::Table(table) => table.marked.len(),
            Self::Chart(_) | Self::Heading => 1,
        }
    }
}

impl From<Vec<String>> for Body {
    fn from(lines: Vec<String>) -> Self {
        Self::Lines(lines)
    }
}

impl From<Option<String>> for Body {
    fn from(line: Option<String>) -> Self {
        Self::Lines(line.into_iter().collect())
    }
}

impl From<String> for Body {
    fn from(line: String) -> Self {
        Self::Lines(vec![line])
    }
}
