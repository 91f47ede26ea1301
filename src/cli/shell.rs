//! Writes command lines for users to paste.

use std::path::Path;

use super::files::is_stdin;

/// One word for a shell, quoted only if it must be.
pub(super) fn shell_word(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    // The library would also quote these, which are in nearly every `KEY=VALUE`.
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "=,%._-/".contains(c)) {
        return text;
    }
    shlex::try_quote(&text).map_or_else(|_| text.clone(), |word| word.into_owned())
}

/// A path that cannot be taken for a flag.
pub(super) fn path_word(path: &Path) -> String {
    let text = path.display().to_string();
    let dot = if text.starts_with('-') && !is_stdin(path) { "./" } else { "" };
    shell_word(&format!("{dot}{text}"))
}

/// ` --flag value`, for each value.
pub(super) fn repeated(flag: &str, values: &[String]) -> String {
    values.iter().map(|value| format!(" {flag} {}", shell_word(value))).collect()
}
