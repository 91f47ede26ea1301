//! Tables as spreadsheets save them, and values as people type them.

mod duration;

pub(crate) use duration::duration;

/// Users' text as a message shows it: in backticks, short, and harmless to a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String = text.chars().take(LONGEST).collect();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", shown.replace(char::is_control, " "))
}
